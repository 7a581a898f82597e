//! The few functions of the vendor libraries that a query calls, found by name at run time.

use std::ffi::{c_char, c_int, c_uint, c_void};

use libloading::Library;

/// An OpenCL platform or device.
pub type Id = *mut c_void;
pub type AgentVisitor = unsafe extern "C" fn(agent: u64, data: *mut c_void) -> c_int;

pub struct Api(pub Library);

/// Declares C functions whose status is 0 for success. Each pointer that is passed to one must lead
/// to as much room as the vendor's header asks for.
macro_rules! functions {
    ($(fn $name:ident($($argument:ident: $type:ty),*);)*) => {
        #[allow(non_snake_case, reason = "these are the vendors' names")]
        impl Api {$(
            pub unsafe fn $name(&self, $($argument: $type),*) -> Result<(), String> {
                let name = stringify!($name);
                // SAFETY: the types are those of the vendor's header, and the caller vouches for
                // the pointers.
                unsafe {
                    let function = self.0.get::<unsafe extern "C" fn($($type),*) -> c_int>(name);
                    let function = function.map_err(|_| format!("the library has no {name}"))?;
                    check(name, function($($argument),*))
                }
            }
        )*}
    };
}

functions! {
    fn cuInit(flags: c_uint);
    fn cuDriverGetVersion(version: *mut c_int);
    fn cuDeviceGetCount(count: *mut c_int);
    fn cuDeviceGet(device: *mut c_int, index: c_int);
    fn cuDeviceGetAttribute(value: *mut c_int, key: c_int, device: c_int);
    fn cuDeviceGetName(name: *mut c_char, size: c_int, device: c_int);

    fn hsa_init();
    fn hsa_iterate_agents(visit: AgentVisitor, data: *mut c_void);
    fn hsa_agent_get_info(agent: u64, key: c_int, value: *mut c_void);
    fn hsa_isa_get_info_alt(isa: u64, key: c_int, value: *mut c_void);

    fn clGetPlatformIDs(room: c_uint, platforms: *mut Id, count: *mut c_uint);
    fn clGetDeviceIDs(platform: Id, types: u64, room: c_uint, devices: *mut Id, count: *mut c_uint);
    fn clGetDeviceInfo(device: Id, key: c_uint, room: usize, value: *mut c_void, size: *mut usize);
}

fn check(function: &str, status: c_int) -> Result<(), String> {
    let meaning = match (function, status) {
        (_, 0) => return Ok(()),
        ("cuInit", 34) => ": libcuda.so.1 is the toolkit's stub, not a driver",
        ("cuInit", 100) => ": no device",
        ("cuInit", 802) => ": the fabric manager is not running",
        ("cuInit", 803) => ": libcuda and the kernel module are of different versions",
        ("cuInit", 804) => ": this GPU cannot use the forward-compatibility libcuda",
        ("hsa_init", 0x1008) => ": it cannot use /dev/kfd",
        ("clGetPlatformIDs", -1001) => ": no OpenCL implementation is installed",
        _ => "",
    };
    Err(format!("{function} returned {status}{meaning}"))
}
