//! What a platform says of its devices.

use serde::{Deserialize, Serialize};

use crate::Version;
use crate::gpu::Arch;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// At least one device answers.
    Devices,
    None,
    /// The kernel shows such a GPU, but its driver does not offer it.
    Unusable,
    /// The query hung, crashed or said nothing. This is not "no GPU".
    Unknown,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Answer {
    pub state: State,
    pub reason: String,
    /// In the driver's order. When the state is `Unusable`, the GPUs that the kernel shows.
    pub devices: Vec<Device>,
    /// NVIDIA's driver, such as 550.54.14.
    pub driver: Option<Version>,
    /// The newest CUDA release that NVIDIA's driver library supports.
    pub cuda: Option<Version>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Device {
    pub name: String,
    pub kind: DeviceKind,
    /// Without AMD's features. OpenCL devices have none.
    pub arch: Option<Arch>,
    /// AMD's features as they are set now, such as `xnack-`.
    #[serde(default)]
    pub features: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DeviceKind {
    Gpu,
    Cpu,
    Accelerator,
}

impl Answer {
    /// Such as "2 x NVIDIA H100 (sm_90), driver 580.178.04, CUDA 13.0", or else the reason.
    pub fn describe(&self) -> String {
        if self.state != State::Devices {
            return self.reason.clone();
        }
        let alike = self.devices.chunk_by(|a, b| a == b).map(|alike| {
            let count = if alike.len() > 1 { format!("{} x ", alike.len()) } else { String::new() };
            let arch = alike[0].target_id().map(|arch| format!(" ({arch})")).unwrap_or_default();
            format!("{count}{}{arch}", alike[0].name)
        });
        let driver = self.driver.iter().map(|driver| format!("driver {driver}"));
        let cuda = self.cuda.iter().map(|cuda| format!("CUDA {cuda}"));
        alike.chain(driver).chain(cuda).collect::<Vec<_>>().join(", ")
    }

    pub fn archs(&self) -> impl Iterator<Item = Arch> {
        self.devices.iter().filter_map(|device| device.arch.clone())
    }
}

impl Device {
    pub(super) fn gpu(name: String, arch: Option<Arch>) -> Device {
        Device { name, kind: DeviceKind::Gpu, arch, features: Vec::new() }
    }

    /// The architecture with its features, for [`Arch::runs_on`].
    pub fn target_id(&self) -> Option<Arch> {
        let arch = self.arch.as_ref()?;
        let features: String = self.features.iter().map(|feature| format!(":{feature}")).collect();
        Some(format!("{arch}{features}").parse().unwrap_or_else(|_| arch.clone()))
    }
}
