//! The C source and header of a table of embedded device images.

use std::fmt::Write;

pub struct Image<'a> {
    pub arch: &'a str,
    pub form: &'a str,
    /// Its path from the folder where the compiler runs.
    pub file: &'a str,
}

const TYPE: &str = "\
struct offconf_image {
  const char *arch; /* such as \"sm_90\" or \"gfx90a:xnack-\" */
  const char *form; /* \"bitcode\", \"ptx\", \"cubin\" or \"code-object\" */
  const unsigned char *begin, *end; /* a NUL byte lies at `end` */
};
";

/// The name of a device library's table, and of its header.
pub fn symbol(library: &str) -> String {
    let name = library.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let lead = if name.starts_with(|c: char| c.is_ascii_digit()) { "_" } else { "" };
    format!("{lead}{name}_images")
}

pub fn header(symbol: &str) -> String {
    format!(
        "/* Written by offconf. */
#ifndef OFFCONF_IMAGE_DEFINED
#define OFFCONF_IMAGE_DEFINED
{TYPE}#endif

/* The last entry has a null `arch`. */
#ifdef __cplusplus
extern \"C\" const offconf_image {symbol}[];
#else
extern const struct offconf_image {symbol}[];
#endif
"
    )
}

/// The assembler reads the images, so that their size costs no compile time.
pub fn source(symbol: &str, images: &[Image]) -> String {
    let (mut text, mut rows) = (format!("/* Written by offconf. */\n{TYPE}"), String::new());
    for (number, Image { arch, form, file }) in images.iter().enumerate() {
        let [begin, end] = ["begin", "end"].map(|edge| format!("{symbol}_{number}_{edge}"));
        let assembly = format!(
            ".pushsection .rodata\n.balign 16\n{begin}: .incbin {}\n{end}: .byte 0\n.popsection",
            literal(file)
        );
        let _ = write!(
            text,
            "\n__asm__({});\n\
             __attribute__((visibility(\"hidden\"))) extern const unsigned char {begin}[], {end}[];\n",
            literal(&assembly)
        );
        let _ = writeln!(rows, "  {{{}, {}, {begin}, {end}}},", literal(arch), literal(form));
    }
    text + &format!("\nconst struct offconf_image {symbol}[] = {{\n{rows}  {{0, 0, 0, 0}}\n}};\n")
}

/// A string for C or for the assembler, which both read octal escapes.
fn literal(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'\n' => "\\n".to_owned(),
        b'"' | b'\\' => format!("\\{}", byte as char),
        b' '..=b'~' if byte != b'?' => (byte as char).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}
