//! GPU architectures: their spellings, their properties, and which code runs on which.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Ptx;
use super::tables::{self, lists};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Vendor {
    Nvidia,
    Amd,
}

/// An architecture in its usual spelling: `sm_90a`, `gfx90a:xnack-`. Older ones sort first.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Arch {
    vendor: Vendor,
    name: String,
}

/// The form in which code reaches a driver.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// A cubin or an AMD code object, as in OpenMP programs.
    Binary,
    /// PTX, which the driver compiles. AMD has no such form, so there it is the same as `Binary`.
    Ptx,
}

impl Vendor {
    pub const ALL: [Vendor; 2] = [Vendor::Nvidia, Vendor::Amd];

    pub fn triple(self) -> &'static str {
        match self {
            Vendor::Nvidia => "nvptx64-nvidia-cuda",
            Vendor::Amd => "amdgcn-amd-amdhsa",
        }
    }
}

impl fmt::Display for Vendor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Vendor::Nvidia => "NVIDIA",
            Vendor::Amd => "AMD",
        })
    }
}

impl Arch {
    /// Every architecture in the tables.
    pub fn known() -> impl Iterator<Item = Arch> {
        let nvidia = tables::MIN_PTX.iter().map(|(_, names)| (Vendor::Nvidia, names));
        let amd = tables::AMD_PROCESSORS.iter().map(|(_, names)| (Vendor::Amd, names));
        nvidia.chain(amd).flat_map(|(vendor, names)| {
            names.split(' ').map(move |name| Arch { vendor, name: name.to_owned() })
        })
    }

    pub fn vendor(&self) -> Vendor {
        self.vendor
    }

    pub fn as_str(&self) -> &str {
        &self.name
    }

    /// The name without AMD's target features.
    pub fn processor(&self) -> &str {
        self.name.split(':').next().unwrap_or_default()
    }

    /// AMD's target features, such as `xnack-`.
    pub fn features(&self) -> impl Iterator<Item = &str> {
        self.name.split(':').skip(1)
    }

    /// NVIDIA's compute capability: 90 for `sm_90a`.
    pub fn number(&self) -> Option<u32> {
        self.name.strip_prefix("sm_")?.trim_end_matches(['a', 'f']).parse().ok()
    }

    /// Whether it names a GPU as such: no `a` or `f` suffix, no feature, no generic target.
    pub fn is_plain(&self) -> bool {
        match self.vendor() {
            Vendor::Nvidia => !self.name.ends_with(['a', 'f']),
            Vendor::Amd => !self.name.contains([':', '-']),
        }
    }

    /// Whether it stands for a family of AMD's processors.
    pub fn is_generic(&self) -> bool {
        self.processor().ends_with("-generic")
    }

    /// Whether it is one of NVIDIA's Tegra parts, whose cubins no other GPU runs.
    pub fn is_tegra(&self) -> bool {
        self.number().is_some_and(|number| tables::TEGRA.contains(&number))
    }

    /// The lowest PTX version that has it. `None` for AMD, and for what is newer than the tables.
    pub fn min_ptx(&self) -> Option<Ptx> {
        tables::MIN_PTX.iter().find(|(_, names)| lists(names, &self.name)).map(|(ptx, _)| *ptx)
    }

    /// For AMD, a clang release that has it.
    pub fn clang_release(&self) -> Option<u64> {
        let row = tables::AMD_PROCESSORS.iter().find(|(_, names)| lists(names, self.processor()));
        row.map(|(release, _)| *release)
    }

    pub fn wavefront(&self) -> u32 {
        match self.vendor {
            Vendor::Amd if self.generation().0 < 10 => 64,
            Vendor::Amd | Vendor::Nvidia => 32,
        }
    }

    pub fn lane_mask_bits(&self) -> u32 {
        match self.vendor() {
            Vendor::Nvidia => 32,
            Vendor::Amd => 64,
        }
    }

    /// Whether OpenMP's `requires unified_shared_memory` can be met.
    pub fn has_unified_shared_memory(&self) -> bool {
        match self.vendor {
            Vendor::Nvidia => self.number() >= Some(70),
            Vendor::Amd => {
                lists(tables::AMD_UNIFIED_MEMORY, self.processor())
                    && self.features().all(|feature| feature != "xnack-")
            }
        }
    }

    /// Whether code built for this architecture runs on a GPU of architecture `gpu`. An AMD feature
    /// that `gpu` does not state is taken to fit.
    pub fn runs_on(&self, gpu: &Arch, form: Form) -> bool {
        match self.vendor {
            _ if self.vendor != gpu.vendor => false,
            Vendor::Nvidia => {
                let has_tegra = self.is_tegra() || gpu.is_tegra();
                let [built, gpu] = [self, gpu].map(|arch| arch.number().unwrap_or_default());
                let later_of_family = built / 10 == gpu / 10 && built < gpu && !has_tegra;
                match (self.name.chars().last(), form) {
                    _ if built == gpu => true,
                    (Some('a'), _) => false,
                    (Some('f'), _) | (_, Form::Binary) => later_of_family,
                    (_, Form::Ptx) => built < gpu,
                }
            }
            Vendor::Amd => {
                let covers = |(generic, names): &(&str, &str)| {
                    *generic == self.processor() && lists(names, gpu.processor())
                };
                let contradicts = |own: &str| {
                    gpu.features().any(|other| other != own && name_of(other) == name_of(own))
                };
                (self.processor() == gpu.processor() || tables::AMD_GENERIC.iter().any(covers))
                    && !self.features().any(contradicts)
            }
        }
    }

    /// Major, minor and stepping: (9, 0, 10) for `gfx90a`, and (8, 6, 0) for `sm_86`.
    pub fn generation(&self) -> (u32, u32, u32) {
        let generation = match self.vendor {
            Vendor::Nvidia => self.number().map(|number| (number / 10, number % 10, 0)),
            Vendor::Amd => amd_generation(self.processor()),
        };
        generation.unwrap_or_default()
    }
}

fn name_of(feature: &str) -> &str {
    feature.strip_suffix(['+', '-']).unwrap_or(feature)
}

/// Digits alone, which `str::parse` does not insist on.
fn decimal(text: &str) -> Option<u32> {
    if text.bytes().all(|byte| byte.is_ascii_digit()) { text.parse().ok() } else { None }
}

fn amd_generation(processor: &str) -> Option<(u32, u32, u32)> {
    let name = processor.strip_prefix("gfx")?;
    if let Some(family) = name.strip_suffix("-generic") {
        let (major, minor) = family.split_once('-').unwrap_or((family, "0"));
        return Some((decimal(major)?, decimal(minor)?, 0));
    }
    let mut digits = name.chars();
    let (stepping, minor) = (digits.next_back()?.to_digit(16)?, digits.next_back()?.to_digit(10)?);
    Some((decimal(digits.as_str())?, minor, stepping))
}

/// Takes clang's, nvcc's, CMake's and PyTorch's spellings.
fn parse_nvidia(name: &str) -> Option<Arch> {
    let name =
        ["-real", "-virtual", "+ptx"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name);
    let name =
        ["sm_", "sm", "compute_"].iter().find_map(|start| name.strip_prefix(start)).unwrap_or(name);
    let digits = name.strip_suffix(['a', 'f']).unwrap_or(name);
    let number = match digits.split_once('.') {
        Some((major, minor)) if minor.len() == 1 => decimal(&format!("{major}{minor}"))?,
        _ => decimal(digits)?,
    };
    let name = format!("sm_{number}{}", &name[digits.len()..]);
    Some(Arch { vendor: Vendor::Nvidia, name }).filter(|_| (20..1000).contains(&number))
}

fn parse_amd(name: &str) -> Result<Arch, String> {
    let mut parts: Vec<&str> = name.split(':').collect();
    let processor = parts[0];
    amd_generation(processor).ok_or("")?;
    let is_known = tables::AMD_PROCESSORS.iter().any(|(_, names)| lists(names, processor));
    parts[1..].sort_unstable();
    for (before, feature) in parts.iter().zip(&parts[1..]) {
        let name = name_of(feature);
        let mut rows = tables::AMD_FEATURES.iter().filter(|(known, _)| *known == name).peekable();
        if name == *feature || rows.peek().is_none() {
            return Err(": a feature is one of xnack+, xnack-, sramecc+ and sramecc-".to_owned());
        } else if name_of(before) == name {
            return Err(format!(": it sets {name} twice"));
        } else if is_known && !rows.any(|(_, names)| lists(names, processor)) {
            return Err(format!(": {processor} has no {name}"));
        }
    }
    Ok(Arch { vendor: Vendor::Amd, name: parts.join(":") })
}

impl FromStr for Arch {
    type Err = String;

    fn from_str(text: &str) -> Result<Arch, String> {
        let name = text.trim().to_ascii_lowercase();
        parse_nvidia(&name).map_or_else(|| parse_amd(&name), Ok).map_err(|detail| {
            format!("`{text}` is not an architecture such as sm_80 or gfx90a{detail}")
        })
    }
}

impl Ord for Arch {
    fn cmp(&self, other: &Arch) -> Ordering {
        let key = |arch: &Arch| (arch.vendor(), arch.generation());
        key(self).cmp(&key(other)).then_with(|| self.name.cmp(&other.name))
    }
}

impl PartialOrd for Arch {
    fn partial_cmp(&self, other: &Arch) -> Option<Ordering> {
        Some(self.cmp(other))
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
        arch.name
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn arch(text: &str) -> Arch {
        text.parse().unwrap()
    }

    #[test]
    fn spellings_meet_in_one_name() {
        for text in ["80", "8.0", "80-real", "80-virtual", "SM_80", "sm80", "compute_80", "8.0+PTX"]
        {
            assert_eq!(arch(text).as_str(), "sm_80");
        }
        assert_eq!(arch("10.0f").as_str(), "sm_100f");
        assert_eq!(arch("GFX90A:xnack-:sramecc+").as_str(), "gfx90a:sramecc+:xnack-");
        Arch::known().for_each(|known| assert_eq!(arch(known.as_str()), known));
    }

    #[test]
    fn malformed_names_are_refused() {
        let names = "sm_ sm_8 8 8.10 sm_80x sm_+80 gfx gfx9 gfx90z gfxé0 gfx90a: gfx90a:xnack \
                     gfx90a:xnack+:xnack- gfx1100:xnack- gfx90a:x/y+ sm_80:xnack-";
        for text in names.split(' ').chain([""]) {
            assert!(text.parse::<Arch>().is_err(), "{text}");
        }
    }

    #[test]
    fn code_runs_where_its_form_allows() {
        let cases = [
            ("sm_80", "sm_86", true, true),
            ("sm_80", "sm_90", false, true),
            ("sm_80", "sm_87", false, true),
            ("sm_86", "sm_80", false, false),
            ("sm_90a", "sm_90", true, true),
            ("sm_90a", "sm_100", false, false),
            ("sm_100f", "sm_103", true, true),
            ("sm_100f", "sm_120", false, false),
            ("gfx90a", "gfx1012", false, false),
            ("gfx90a", "gfx90a:xnack+", true, true),
            ("gfx90a:xnack-", "gfx90a:sramecc+:xnack+", false, false),
            ("gfx11-generic", "gfx1103", true, true),
            ("gfx11-generic", "gfx1154", true, true),
            ("gfx11-generic", "gfx1170", false, false),
            ("gfx11-7-generic", "gfx1170", true, true),
            ("gfx12-5-generic", "gfx1250:sramecc+", true, true),
            ("gfx13-generic", "gfx1310", true, true),
            ("gfx90a", "sm_90", false, false),
        ];
        for (built, gpu, binary, ptx) in cases {
            let runs = [Form::Binary, Form::Ptx].map(|form| arch(built).runs_on(&arch(gpu), form));
            assert_eq!(runs, [binary, ptx], "{built} on {gpu}");
        }
    }

    #[test]
    fn properties_follow_the_generation() {
        let names = ["sm_50", "sm_100", "gfx908", "gfx90a", "gfx9-4-generic", "gfx1100"];
        assert!(names.map(arch).is_sorted(), "{:?}", names.map(|name| arch(name).generation()));
        assert_eq!(names.map(|name| arch(name).wavefront()), [32, 32, 64, 64, 64, 32]);
        let unified = names.map(|name| arch(name).has_unified_shared_memory());
        assert_eq!(unified, [false, true, false, true, true, false]);
    }
}
