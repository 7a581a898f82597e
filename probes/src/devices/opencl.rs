//! OpenCL's loader library, through which every vendor's driver is reached.

use std::ffi::{c_uint, c_void};
use std::ptr::null_mut;

use super::answer::{Device, DeviceKind};
use super::api::{Api, Handle, MOST_DEVICES, functions, handles, text, value};
use super::row::Row;
use crate::libraries::package::Package;
use crate::libraries::{Library, System};
use crate::{Candidate, Host, Result, Search, Target};

pub(super) const ROW: Row = Row {
    key: "opencl",
    title: "OpenCL",
    soname: "libOpenCL.so.1",
    driver_libraries: &[],
    library_dirs: |_| Vec::new(),
    filters: &[],
    devices,
    api_version: |_| None,
    driver_version: |_| None,
    kernel_gpus: |_| Vec::new(),
    device_files: &[],
};

const LOADER: Package = Package {
    library: "libOpenCL.so",
    headers: &["CL/cl.h"],
    layouts: &[("include", &["include"])],
    variables: &["OpenCL_ROOT", "OPENCL_ROOT", "OCL_ROOT"],
    programs: &["clinfo"],
    // The system's loader comes first. CUDA and ROCm each bring a copy.
    defaults: &["/usr/local", "/usr", "/opt/rocm", "/opt/rocm/opencl", "/usr/local/cuda"],
    version: |_, _, _| None,
};

/// A `libOpenCL.so` with its `CL/cl.h`. Looks in `named`, if given; else in the environment, on
/// PATH and in the default folders.
pub fn find_loader(host: &Host, target: &Target, named: &[Candidate]) -> Result<Search<Library>> {
    Ok(LOADER.find(System::for_gpus(host, target), named))
}

functions! {
    fn clGetPlatformIDs(room: c_uint, platforms: *mut Handle, count: *mut c_uint),
        -1001 => "no OpenCL implementation is installed";
    fn clGetDeviceIDs(platform: Handle, types: u64, room: c_uint, devices: *mut Handle, count: *mut c_uint);
    fn clGetDeviceInfo(device: Handle, key: c_uint, room: usize, value: *mut c_void, size: *mut usize);
}

// SAFETY, for each call below: its pointers come from the helpers of `api`, with the type that the
// vendor's header gives for that key.

fn devices(api: &Api) -> Result<Vec<Device>, String> {
    const DEVICE_TYPE: c_uint = 0x1000;
    const DEVICE_NAME: c_uint = 0x102B;
    const ROOM: c_uint = MOST_DEVICES as c_uint;
    const CPU: u64 = 2;
    const GPU: u64 = 4;
    const ANY: u64 = 0xFFFF_FFFF;
    let platforms = handles(|count, out| unsafe { api.clGetPlatformIDs(ROOM, out, count) })?;
    // A platform with no device answers with an error, and must not hide the others.
    let devices = platforms.into_iter().filter_map(|platform| {
        handles(|count, out| unsafe { api.clGetDeviceIDs(platform, ANY, ROOM, out, count) }).ok()
    });
    let describe = |device| {
        let info =
            |key, room, out| unsafe { api.clGetDeviceInfo(device, key, room, out, null_mut()) };
        let name = text(|out, room| info(DEVICE_NAME, room, out))?;
        let types = value(|types: *mut u64| info(DEVICE_TYPE, size_of::<u64>(), types.cast()))?;
        let kind = match (types & GPU, types & CPU) {
            (GPU, _) => DeviceKind::Gpu,
            (_, CPU) => DeviceKind::Cpu,
            _ => DeviceKind::Accelerator,
        };
        Ok(Device { name, kind, arch: None, features: Vec::new() })
    };
    devices.flatten().take(MOST_DEVICES).map(describe).collect()
}
