//! Calling a vendor's library, whose functions are found by name at run time.

use std::ffi::{CStr, c_uint, c_void};

use libloading::Library;

/// More than any machine has, so that a confused driver cannot keep the query busy.
pub const MOST_DEVICES: usize = 1024;

pub struct Api(pub Library);

/// A driver, a platform or a device.
pub type Handle = *mut c_void;

/// Declares C functions whose status is 0 for success, each with what its other statuses mean. Each
/// pointer that is passed to one must lead to as much room as the vendor's header asks for.
macro_rules! functions {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $(, $status:pat => $meaning:literal)*;)*) => {
        #[allow(non_snake_case, reason = "these are the vendors' names")]
        impl Api {$(
            unsafe fn $name(&self, $($argument: $type),*) -> Result<(), String> {
                type Function = unsafe extern "C" fn($($type),*) -> std::ffi::c_int;
                let name = stringify!($name);
                // SAFETY: the types are those of the vendor's header, and the caller vouches for
                // the pointers.
                let status = unsafe {
                    let function = self.0.get::<Function>(name);
                    function.map_err(|_| format!("the library has no {name}"))?($($argument),*)
                };
                match status {
                    0 => Ok(()),
                    $($status => Err(format!("{name} returned {status}: {}", $meaning)),)*
                    _ => Err(format!("{name} returned {status}")),
                }
            }
        )*}
    };
}
pub(super) use functions;

/// The text that `fill` writes, in a buffer larger than any that these libraries ask for.
pub fn text(fill: impl FnOnce(*mut c_void, usize) -> Result<(), String>) -> Result<String, String> {
    let mut buffer = [0u8; 1024];
    fill(buffer.as_mut_ptr().cast(), buffer.len() - 1)?;
    let text = CStr::from_bytes_until_nul(&buffer).unwrap_or_default();
    Ok(text.to_string_lossy().trim().replace(char::is_control, " "))
}

/// The handles that `fill` writes. It gets the size of the room, to replace with their count.
pub fn handles(
    fill: impl FnOnce(*mut c_uint, *mut Handle) -> Result<(), String>,
) -> Result<Vec<Handle>, String> {
    let (mut count, mut handles) =
        (MOST_DEVICES as c_uint, vec![std::ptr::null_mut(); MOST_DEVICES]);
    fill(&raw mut count, handles.as_mut_ptr())?;
    handles.truncate(count as usize);
    Ok(handles)
}

/// The one value that `fill` writes.
pub fn value<T: Default>(fill: impl FnOnce(*mut T) -> Result<(), String>) -> Result<T, String> {
    let mut value = T::default();
    fill(&raw mut value).map(|()| value)
}
