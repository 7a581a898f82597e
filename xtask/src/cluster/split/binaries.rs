//! Finding the project's paths inside a program or library.

use std::fs::File;
use std::ops::Range;

use camino::{Utf8Path, Utf8PathBuf};
use object::{Object, ObjectKind, ObjectSection, ObjectSymbol, ReadCache, ReadRef};

use super::record::BuiltInPaths;

/// Compilers put the names of sources into assertions, sanitizers' reports and OpenMP's locations.
const SOURCE_ENDINGS: &str =
    "c cc cpp cxx c++ h hh hpp hxx inc inl ipp tcc def cu cuh hip cl f for f90 f95 f03 f08";
/// Parts of the names of functions that open a file.
const OPENERS: [&str; 6] = ["fopen", "open64", "openat", "opendir", "basic_filebuf", "ifstream"];

/// There is no answer for any other kind of file. The mode does not tell: while a test is
/// recorded, `strip` gets a program that has lost its own.
pub fn built_in_paths(path: &Utf8Path, roots: &[Utf8PathBuf]) -> Option<BuiltInPaths> {
    let data = ReadCache::new(File::open(path).ok()?);
    let binary = object::File::parse(&data).ok()?;
    if !matches!(binary.kind(), ObjectKind::Executable | ObjectKind::Dynamic) {
        return None;
    }
    let mut found = BuiltInPaths::default();
    search(&binary, 0, roots, &mut found);
    Some(found)
}

/// The texts among a binary's constants.
pub fn constant_texts(path: &Utf8Path) -> Vec<String> {
    let Ok(data) = File::open(path).map(ReadCache::new) else { return Vec::new() };
    let Ok(binary) = object::File::parse(&data) else { return Vec::new() };
    let sections = [".rodata", ".data"].into_iter().filter_map(|name| binary.section_by_name(name));
    let pieces = sections.flat_map(|it| it.data().unwrap_or_default().split(|byte| *byte == 0));
    // A text may follow a number with nothing between them.
    let texts = pieces.filter_map(|piece| piece.utf8_chunks().last()).map(|chunk| chunk.valid());
    texts.filter(|text| text.len() > 1).map(str::to_owned).collect()
}

/// `start` is where the binary lies in its file.
fn search<'a>(
    binary: &object::File<'a, impl ReadRef<'a>>,
    start: u64,
    roots: &[Utf8PathBuf],
    found: &mut BuiltInPaths,
) {
    let opens_files = binary.dynamic_symbols().any(|symbol| {
        let name = symbol.name().unwrap_or_default();
        name == "open" || OPENERS.iter().any(|part| name.contains(part))
    });
    for section in binary.sections() {
        let name = section.name().unwrap_or_default();
        if !matches!(name, ".dynstr" | ".rodata" | ".data" | ".llvm.offloading") {
            continue;
        }
        let (Some((offset, _)), Ok(bytes)) = (section.file_range(), section.data()) else {
            continue;
        };
        let start = start + offset;
        let images = search_images(bytes, start, roots, found);
        for (offset, text, path) in texts_with_roots(bytes, roots) {
            if name == ".llvm.offloading" || images.iter().any(|image| image.contains(&offset)) {
                continue;
            }
            if name == ".dynstr" {
                found.for_loader.push((start + offset as u64, text));
            } else if !names_a_source(&path) {
                found.fixed.get_or_insert(path);
            } else if opens_files && text == path {
                found.doubtful.get_or_insert(path);
            }
        }
    }
}

/// Device code is embedded as whole binaries, and the host's has an rpath of its own. Gives the
/// parts of `bytes` that they take up.
fn search_images(
    bytes: &[u8],
    start: u64,
    roots: &[Utf8PathBuf],
    found: &mut BuiltInPaths,
) -> Vec<Range<usize>> {
    let (mut images, mut from) = (Vec::new(), 0);
    while let Some(gap) = bytes[from..].windows(4).position(|start| start == b"\x7fELF") {
        let at = from + gap;
        from = at + 1;
        // The copy is aligned, as the parser needs.
        let copy = bytes[at..].to_vec();
        let Ok(image) = object::File::parse(copy.as_slice()) else { continue };
        search(&image, start + at as u64, roots, found);
        let ranges = image.sections().filter_map(|section| section.file_range());
        let size = ranges.map(|(offset, size)| offset.saturating_add(size)).max().unwrap_or(0);
        from = at + size.clamp(1, copy.len() as u64) as usize;
        images.push(at..from);
    }
    images
}

/// Each C string that holds a root: its offset, its text, and its text from the root on.
fn texts_with_roots(bytes: &[u8], roots: &[Utf8PathBuf]) -> Vec<(usize, String, String)> {
    let (mut found, mut offset) = (Vec::new(), 0);
    for string in bytes.split(|byte| *byte == 0) {
        if string.contains(&b'/') {
            let text = String::from_utf8_lossy(string);
            if let Some(start) = roots.iter().filter_map(|root| find_root(&text, root)).min() {
                found.push((offset, text.to_string(), text[start..].to_owned()));
            }
        }
        offset += string.len() + 1;
    }
    found
}

fn find_root(text: &str, root: &Utf8Path) -> Option<usize> {
    let continues_name = |next: char| next.is_alphanumeric() || "._+-".contains(next);
    let mut starts = text.match_indices(root.as_str()).map(|(start, _)| start);
    starts.find(|start| !text[start + root.as_str().len()..].starts_with(continues_name))
}

/// Whether the text looks like one that a compiler made from the name of a source.
pub fn names_a_source(text: &str) -> bool {
    // More may follow the name, as in `/src/a.c;main;3;1;;` and `/src/a.c:3: failed`.
    text.split([';', ':', ',', ' ', '(', ')', '"', '\'', '\n']).any(|word| {
        let ending = Utf8Path::new(word).extension().unwrap_or_default();
        SOURCE_ENDINGS.split(' ').any(|known| known.eq_ignore_ascii_case(ending))
    })
}
