//! GPU architectures.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Vendor {
    Nvidia,
    Amd,
}

/// An architecture in its usual spelling: `sm_90a`, `gfx90a:xnack-`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Arch(String);

impl Vendor {
    pub fn triple(self) -> &'static str {
        match self {
            Vendor::Nvidia => "nvptx64-nvidia-cuda",
            Vendor::Amd => "amdgcn-amd-amdhsa",
        }
    }
}

impl Arch {
    pub fn vendor(&self) -> Vendor {
        if self.0.starts_with("sm_") { Vendor::Nvidia } else { Vendor::Amd }
    }

    /// The name without AMD's target features.
    pub fn processor(&self) -> &str {
        self.0.split(':').next().unwrap_or_default()
    }

    pub fn wavefront(&self) -> u32 {
        if self.vendor() == Vendor::Nvidia || self.0.starts_with("gfx1") { 32 } else { 64 }
    }

    pub fn lane_mask_bits(&self) -> u32 {
        match self.vendor() {
            Vendor::Nvidia => 32,
            Vendor::Amd => 64,
        }
    }
}

impl FromStr for Arch {
    type Err = String;

    fn from_str(text: &str) -> Result<Arch, String> {
        let name = text.trim().to_lowercase();
        if name.starts_with("sm_") || name.starts_with("gfx") {
            return Ok(Arch(name));
        }
        Err(format!("`{text}` is not an architecture such as sm_80 or gfx90a"))
    }
}

impl TryFrom<String> for Arch {
    type Error = String;

    fn try_from(text: String) -> Result<Arch, String> {
        text.parse()
    }
}

impl From<Arch> for String {
    fn from(arch: Arch) -> String {
        arch.0
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
