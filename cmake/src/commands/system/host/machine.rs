//! The host's processors, memory and kernel.

use std::collections::BTreeSet;
use std::ffi::CStr;
use std::fs;

use rustix::system::uname;

use crate::Interpreter;

/// The lines of a file in `/proc`, such as `cpu family : 6`.
struct Table(String);

impl Table {
    fn read(path: &str) -> Self {
        Table(fs::read_to_string(path).unwrap_or_default())
    }

    fn all(&self, key: &str) -> impl Iterator<Item = &str> {
        let rows = self.0.lines().filter_map(|line| line.split_once(':'));
        rows.filter(move |(name, _)| name.trim() == key).map(|(_, value)| value.trim())
    }

    fn first(&self, keys: &[&str]) -> String {
        keys.iter().find_map(|key| self.all(key).next()).unwrap_or_default().to_owned()
    }

    fn number(&self, key: &str) -> u64 {
        self.all(key).find_map(|value| value.split(' ').next()?.parse().ok()).unwrap_or(0)
    }
}

fn text(name: &CStr) -> String {
    name.to_string_lossy().into_owned()
}

pub fn host_name() -> String {
    text(uname().nodename())
}

pub fn answer(cx: &mut Interpreter, key: &str) -> Option<String> {
    let memory = |keys: &[&str]| {
        let table = Table::read("/proc/meminfo");
        (keys.iter().map(|key| table.number(key)).sum::<u64>() / 1024).to_string()
    };
    if key.starts_with("AVAILABLE_") || key == "PROCESSOR_CLOCK_FREQUENCY" {
        cx.mark_volatile();
    }
    Some(match key {
        "HOSTNAME" => host_name(),
        "FQDN" => full_name(),
        "OS_NAME" => text(uname().sysname()),
        "OS_RELEASE" => text(uname().release()),
        "OS_VERSION" => text(uname().version()),
        "OS_PLATFORM" => text(uname().machine()),
        "IS_64BIT" => u8::from(cfg!(target_pointer_width = "64")).to_string(),
        "TOTAL_PHYSICAL_MEMORY" => memory(&["MemTotal"]),
        "AVAILABLE_PHYSICAL_MEMORY" => memory(&["MemFree", "Buffers", "Cached"]),
        "TOTAL_VIRTUAL_MEMORY" => memory(&["SwapTotal"]),
        "AVAILABLE_VIRTUAL_MEMORY" => memory(&["SwapFree"]),
        "LOCALE_CHARSET" => charset(cx),
        _ => processor(&Table::read("/proc/cpuinfo"), key)?,
    })
}

fn processor(table: &Table, key: &str) -> Option<String> {
    let has =
        |flag| u8::from(table.first(&["flags"]).split(' ').any(|word| word == flag)).to_string();
    let logical = table.all("processor").count().max(1) as u64;
    let sockets = table.all("physical id").collect::<BTreeSet<_>>().len().max(1) as u64;
    let physical =
        Some(table.number("cpu cores") * sockets).filter(|&cores| cores > 0).unwrap_or(logical);
    let (vendor, model) =
        (table.first(&["vendor_id", "CPU implementer"]), table.first(&["model name", "cpu"]));
    let (maker, family) = match vendor.as_str() {
        "GenuineIntel" => ("Intel Corporation", "Unknown P6 family"),
        "AuthenticAMD" => ("Advanced Micro Devices", "Unknown AMD family"),
        "HygonGenuine" => ("Chengdu Haiguang IC Design Co., Ltd.", "Unknown Hygon family"),
        _ => ("Unknown Manufacturer", "Unknown family"),
    };
    Some(match key {
        "NUMBER_OF_LOGICAL_CORES" => logical.to_string(),
        "NUMBER_OF_PHYSICAL_CORES" => physical.to_string(),
        "HAS_FPU" => has("fpu"),
        "HAS_MMX" => has("mmx"),
        "HAS_SSE" => has("sse"),
        "HAS_SSE2" => has("sse2"),
        "HAS_APIC" => has("apic"),
        "HAS_AMD_3DNOW" => has("3dnow"),
        // On Linux, CMake answers these the same whatever the processor has.
        "HAS_MMX_PLUS" | "HAS_SSE_FP" | "HAS_SSE_MMX" | "HAS_AMD_3DNOW_PLUS" | "HAS_IA64"
        | "HAS_SERIAL_NUMBER" => "0".to_owned(),
        "PROCESSOR_SERIAL_NUMBER" | "PROCESSOR_APIC_ID" => String::new(),
        "HAS_L1_CACHE" => u8::from(table.number("cache size") > 0).to_string(),
        "PROCESSOR_CACHE_SIZE" => table.number("cache size").to_string(),
        "PROCESSOR_NAME" => family.to_owned(),
        "PROCESSOR_DESCRIPTION" => {
            format!("{physical} core {}", model.split_whitespace().collect::<Vec<_>>().join(" "))
        }
        "PROCESSOR_CLOCK_FREQUENCY" => {
            let megahertz =
                table.first(&["cpu MHz", "clock"]).trim_end_matches("MHz").parse::<f32>();
            format!("{:.6}", megahertz.unwrap_or(0.0))
        }
        "FAMILY_ID" => table.number("cpu family").max(table.number("CPU architecture")).to_string(),
        "MODEL_ID" => table.number("model").to_string(),
        "MODEL_NAME" => model,
        "VENDOR_ID" => maker.to_owned(),
        "VENDOR_STRING" => vendor,
        _ => return None,
    })
}

/// The name with its domain, if `/etc/hosts` gives one. No name server is asked.
fn full_name() -> String {
    let name = host_name();
    let hosts = fs::read_to_string("/etc/hosts").unwrap_or_default();
    let mut words = hosts
        .lines()
        .flat_map(|line| line.split('#').next().unwrap_or_default().split_whitespace());
    let full =
        words.find(|word| word.strip_prefix(&name).is_some_and(|domain| domain.starts_with('.')));
    full.unwrap_or(&name).to_owned()
}

fn charset(cx: &mut Interpreter) -> String {
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"]
        .iter()
        .find_map(|name| cx.env(name).filter(|v| !v.is_empty()));
    let locale = locale.unwrap_or_default().to_string();
    match locale.split('@').next().and_then(|locale| locale.split_once('.')) {
        Some((_, charset)) if charset.replace('-', "").eq_ignore_ascii_case("utf8") => {
            "UTF-8".to_owned()
        }
        Some((_, charset)) => charset.to_uppercase(),
        None => "ANSI_X3.4-1968".to_owned(),
    }
}
