//! The table of platforms.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::row::Row;
use super::{amd, level_zero, nvidia, opencl};
use crate::gpu::Vendor;

/// A way to reach devices.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Platform {
    Nvidia,
    Amd,
    OpenCl,
    #[serde(rename = "level-zero")]
    LevelZero,
}

impl Platform {
    pub const ALL: [Platform; 4] =
        [Platform::Nvidia, Platform::Amd, Platform::OpenCl, Platform::LevelZero];

    pub(super) fn row(self) -> &'static Row {
        match self {
            Platform::Nvidia => &nvidia::ROW,
            Platform::Amd => &amd::ROW,
            Platform::OpenCl => &opencl::ROW,
            Platform::LevelZero => &level_zero::ROW,
        }
    }

    pub fn key(self) -> &'static str {
        self.row().key
    }

    /// The starts of the names of the libraries that must match a node's kernel driver.
    pub fn driver_libraries(self) -> &'static [&'static str] {
        self.row().driver_libraries
    }

    /// Shell patterns for files that show such a GPU, for a node where these probes cannot run.
    pub fn device_files(self) -> &'static [&'static str] {
        self.row().device_files
    }
}

impl From<Vendor> for Platform {
    fn from(vendor: Vendor) -> Platform {
        match vendor {
            Vendor::Nvidia => Platform::Nvidia,
            Vendor::Amd => Platform::Amd,
        }
    }
}

impl FromStr for Platform {
    type Err = String;

    fn from_str(text: &str) -> Result<Platform, String> {
        let found = Platform::ALL.into_iter().find(|platform| platform.key() == text);
        found.ok_or_else(|| format!("choose from: {}", Platform::ALL.map(Platform::key).join(", ")))
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.row().title)
    }
}
