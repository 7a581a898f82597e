//! What a file's ELF headers say.
//!
//! Only the parts asked for are read, since a driver library is tens of megabytes.

use std::fs::File;

use camino::Utf8Path;
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, SectionTable, Sym};
use object::{Endianness, ReadCache, ReadRef, StringTable, elf};

use crate::{Host, Verdict, Version};

/// The largest table of names that is read. LLVM's has a few megabytes.
pub const MAX_NAMES_BYTES: u64 = 64 << 20;

/// The bytes at the start of a file that tell its CPU.
pub const IDENTITY_BYTES: usize = 20;

/// A program or library, as the linker and the loader see it.
#[derive(Debug, Clone, Default)]
pub struct Elf {
    /// As [`crate::Triple::cpu`] spells it, which settles class, machine and byte order.
    pub cpu: String,
    /// A shared library, or a position-independent program.
    pub shared: bool,
    pub soname: Option<String>,
    pub needed: Vec<String>,
    /// The folders of `DT_RPATH` and `DT_RUNPATH`, with `$ORIGIN` as it stands.
    pub rpath: Vec<String>,
    pub runpath: Vec<String>,
    /// The loader that a program asks for.
    pub interpreter: Option<String>,
    /// Symbol versions that it needs, such as `GLIBC_2.34` and `GLIBCXX_3.4.29`.
    pub versions_needed: Vec<String>,
    /// The oldest glibc that has all of those.
    pub glibc: Option<Version>,
    /// Whether it uses any symbol of another library. NVIDIA's stub does not.
    pub has_imports: bool,
}

type Data<'a> = &'a ReadCache<File>;
type Parsed<T> = Result<T, Box<dyn std::error::Error>>;

/// Reads the file at `path`, or says why it is no usable ELF file.
pub fn read(host: &Host, path: &Utf8Path) -> Verdict<Elf> {
    read_with_code(host, path, None).map(|(elf, _)| elf)
}

/// [`read`], with the first bytes of an exported function's code.
pub(crate) fn read_with_code(
    host: &Host,
    path: &Utf8Path,
    function: Option<&str>,
) -> Verdict<(Elf, Vec<u8>)> {
    let data = &ReadCache::new(host.open(path).map_err(unreadable)?);
    let start = data.read_bytes_at(0, IDENTITY_BYTES as u64).unwrap_or_default();
    let cpu = cpu_of(start).ok_or("it is not an ELF file")?;
    let parsed = match start[4] {
        1 => parse::<elf::FileHeader32<Endianness>>(data, function),
        _ => parse::<elf::FileHeader64<Endianness>>(data, function),
    };
    let (elf, code) = parsed.map_err(|error| format!("it is a damaged ELF file: {error}"))?;
    Ok((Elf { cpu, ..elf }, code))
}

/// The CPU of the file at `path`, or `None` if it is not an ELF file.
pub fn read_cpu(host: &Host, path: &Utf8Path) -> Option<String> {
    cpu_of(&host.read_start(path, IDENTITY_BYTES as u64).ok()?)
}

/// The CPU that the first [`IDENTITY_BYTES`] of an ELF file name.
pub fn cpu_of(start: &[u8]) -> Option<String> {
    let start = start.get(..IDENTITY_BYTES).filter(|start| start.starts_with(b"\x7fELF"))?;
    let (wide, little) = (start[4] == 2, start[5] == 1);
    let machine = [start[18], start[19]];
    let machine = if little { u16::from_le_bytes(machine) } else { u16::from_be_bytes(machine) };
    let name = match (machine, wide, little) {
        (3, false, true) => "i686",
        (20, false, false) => "powerpc",
        (21, true, false) => "powerpc64",
        (21, true, true) => "powerpc64le",
        (22, true, false) => "s390x",
        (40, false, true) => "arm",
        (62, true, true) => "x86_64",
        (183, true, false) => "aarch64_be",
        (183, true, true) => "aarch64",
        (243, false, true) => "riscv32",
        (243, true, true) => "riscv64",
        (258, true, true) => "loongarch64",
        _ => {
            let (bits, order) = (if wide { 64 } else { 32 }, if little { "little" } else { "big" });
            return Some(format!("{bits}-bit {order}-endian ELF machine {machine}"));
        }
    };
    Some(name.to_owned())
}

/// Checks that a file built for `found` suits the CPU that a triple calls `wanted`.
pub fn check_cpu(found: &str, wanted: &str) -> Verdict<()> {
    let family = match wanted {
        "i386" | "i486" | "i586" => "i686",
        "riscv64gc" => "riscv64",
        arm if arm.starts_with("armv") => "arm",
        other => other,
    };
    if found == family { Ok(()) } else { Err(format!("it is built for {found}, not {wanted}")) }
}

pub(super) fn unreadable(error: std::io::Error) -> String {
    format!("it cannot be read: {error}")
}

fn parse<H: FileHeader<Endian = Endianness>>(
    data: Data,
    function: Option<&str>,
) -> Parsed<(Elf, Vec<u8>)> {
    let header = H::parse(data)?;
    let endian = header.endian()?;
    let sections = header.sections(endian, data)?;
    let segments = header.program_headers(endian, data)?;
    let mut elf = Elf { shared: header.e_type(endian) == elf::ET_DYN, ..Elf::default() };
    for segment in segments {
        elf.interpreter = segment.interpreter(endian, data)?.map(text).or(elf.interpreter);
    }
    let Some((_, link)) = sections.dynamic(endian, data)? else { return Ok((elf, Vec::new())) };
    let names = sections.section(link)?;
    if names.sh_size(endian).into() > MAX_NAMES_BYTES {
        return Err(format!("its names exceed the limit of {} MiB", MAX_NAMES_BYTES >> 20).into());
    }
    let names = StringTable::new(names.data(endian, data)?);
    read_needs(&sections, endian, data, names, &mut elf)?;

    let symbols = sections.symbols(endian, data, elf::SHT_DYNSYM)?;
    elf.has_imports = symbols.iter().skip(1).any(|symbol| symbol.is_undefined(endian));
    let code = function.and_then(|function| {
        let symbol = symbols.iter().find(|s| s.name(endian, names) == Ok(function.as_bytes()))?;
        let (address, size): (u64, u64) =
            (symbol.st_value(endian).into(), symbol.st_size(endian).into());
        let segment = segments.iter().find(|segment| {
            let offset = address.checked_sub(segment.p_vaddr(endian).into());
            segment.p_type(endian) == elf::PT_LOAD
                && offset.is_some_and(|offset| offset < segment.p_filesz(endian).into())
        })?;
        let offset = address - segment.p_vaddr(endian).into();
        data.read_bytes_at(offset.checked_add(segment.p_offset(endian).into())?, size.min(64)).ok()
    });
    Ok((elf, code.unwrap_or_default().to_vec()))
}

/// Fills in what the loader needs: names, search folders and symbol versions.
fn read_needs<'a, H: FileHeader<Endian = Endianness>>(
    sections: &SectionTable<'a, H, Data<'a>>,
    endian: Endianness,
    data: Data<'a>,
    names: StringTable<'a>,
    elf: &mut Elf,
) -> Parsed<()> {
    // Entries may share one long name, so a small file could otherwise ask for any amount of memory.
    let mut budget = MAX_NAMES_BYTES as usize;
    let mut keep = |name: &[u8]| -> Parsed<String> {
        budget = budget.checked_sub(name.len() + 64).ok_or("it has too many names")?;
        Ok(text(name))
    };
    let folders = |list: String| list.split(':').map(str::to_owned).collect();
    for entry in sections.dynamic_table(endian, data)?.iter() {
        match entry.tag {
            elf::DT_SONAME => elf.soname = Some(keep(entry.string(&names)?)?),
            elf::DT_NEEDED => elf.needed.push(keep(entry.string(&names)?)?),
            elf::DT_RPATH => elf.rpath = folders(keep(entry.string(&names)?)?),
            elf::DT_RUNPATH => elf.runpath = folders(keep(entry.string(&names)?)?),
            _ => {}
        }
    }
    for library in sections.gnu_verneed(endian, data)?.into_iter().flat_map(|(needs, _)| needs) {
        for version in library?.1 {
            elf.versions_needed.push(keep(version?.name(endian, names)?)?);
        }
    }
    let glibc = elf.versions_needed.iter().filter_map(|name| name.strip_prefix("GLIBC_"));
    elf.glibc = glibc.filter_map(Version::leading).max();
    Ok(())
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
