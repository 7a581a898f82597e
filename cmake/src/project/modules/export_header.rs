//! GenerateExportHeader.

use super::calling::{Call, include, is_true, write};
use super::options::Signature;
use crate::project::model::TargetKind;
use crate::{Arg, CacheType, Category, Interpreter, Result, Value, bail, paths};

const SIGNATURE: Signature = Signature {
    flags: "DEFINE_NO_DEPRECATED",
    singles: "PREFIX_NAME BASE_NAME EXPORT_MACRO_NAME EXPORT_FILE_NAME DEPRECATED_MACRO_NAME \
        NO_EXPORT_MACRO_NAME STATIC_DEFINE NO_DEPRECATED_MACRO_NAME CUSTOM_CONTENT_FROM_VARIABLE \
        INCLUDE_GUARD_NAME",
    lists: "",
};

pub fn load(cx: &mut Interpreter) -> Result<()> {
    cx.define_command("generate_export_header", generate);
    cx.define_command("add_compiler_export_flags", add_flags);
    include(cx, "CheckCompilerFlag")?;
    include(cx, "CheckSourceCompiles")
}

fn language(cx: &Interpreter) -> &'static str {
    if is_true(cx, "CMAKE_CXX_COMPILER_LOADED") { "CXX" } else { "C" }
}

fn can_hide(cx: &mut Interpreter) -> Result<bool> {
    let check = Call::new("check_compiler_flag").arg(language(cx));
    check.clone().words("-fvisibility=hidden COMPILER_HAS_HIDDEN_VISIBILITY").run(cx)?;
    if language(cx) == "CXX" {
        check.words("-fvisibility-inlines-hidden COMPILER_HAS_HIDDEN_INLINE_VISIBILITY").run(cx)?;
    }
    Ok(is_true(cx, "COMPILER_HAS_HIDDEN_VISIBILITY"))
}

/// How the compiler marks what is deprecated.
fn deprecation(cx: &mut Interpreter) -> Result<&'static str> {
    for (mark, result) in [
        ("__attribute__ ((__deprecated__))", "COMPILER_HAS_DEPRECATED_ATTR"),
        ("__declspec(deprecated)", "COMPILER_HAS_DEPRECATED"),
    ] {
        let source = format!("{mark} int old(void);\nint main(void) {{ return 0; }}");
        Call::new("check_source_compiles").args([language(cx), &source, result]).run(cx)?;
        if is_true(cx, result) {
            let doc = "Whether the compiler can mark what is deprecated";
            cx.set_cache("COMPILER_HAS_DEPRECATED", true, CacheType::Internal, doc);
            return Ok(mark);
        }
    }
    Ok("")
}

fn identifier(text: &str) -> String {
    let digit_first = text.starts_with(|first: char| first.is_ascii_digit());
    let kept =
        text.bytes().map(|byte| if byte.is_ascii_alphanumeric() { byte as char } else { '_' });
    digit_first.then_some('_').into_iter().chain(kept).collect()
}

fn generate(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let Some((name, rest)) = args.split_first() else {
        bail!("`generate_export_header` needs a library")
    };
    let target = &cx.model()[cx.require_target(name)?];
    let (kind, symbol) = (target.kind, target.properties.get("DEFINE_SYMBOL"));
    if !matches!(
        kind,
        TargetKind::Static | TargetKind::Shared | TargetKind::Module | TargetKind::Object
    ) {
        cx.warn(format!(
            "`{name}` is not a library that is compiled, so it gets no export header."
        ));
        return Ok(());
    }
    let building = symbol.map_or_else(|| format!("{name}_EXPORTS"), |symbol| symbol.to_string());
    let building = identifier(&building);
    let options = SIGNATURE.parse_all("generate_export_header", rest)?;
    let (mut visible, mut hidden) = ("", "");
    if can_hide(cx)? && kind != TargetKind::Static {
        visible = "__attribute__((visibility(\"default\")))";
        hidden = "__attribute__((visibility(\"hidden\")))";
    }
    let mark = deprecation(cx)?;

    let given = |keyword| options.value(keyword).map(Value::to_string);
    let base = given("BASE_NAME").unwrap_or_else(|| name.to_string());
    let prefix = given("PREFIX_NAME").unwrap_or_default();
    let macro_name = |keyword, ending| {
        let name = given(keyword).unwrap_or_else(|| format!("{}_{ending}", base.to_uppercase()));
        identifier(&format!("{prefix}{name}"))
    };
    let export = macro_name("EXPORT_MACRO_NAME", "EXPORT");
    let content = options.value("CUSTOM_CONTENT_FROM_VARIABLE").map(|name| cx.value(name));
    let text = format!(
        include_str!("export_header.h.in"),
        guard = given("INCLUDE_GUARD_NAME").unwrap_or_else(|| format!("{export}_H")),
        export = export,
        no_export = macro_name("NO_EXPORT_MACRO_NAME", "NO_EXPORT"),
        is_static = macro_name("STATIC_DEFINE", "STATIC_DEFINE"),
        deprecated = macro_name("DEPRECATED_MACRO_NAME", "DEPRECATED"),
        no_deprecated = macro_name("NO_DEPRECATED_MACRO_NAME", "NO_DEPRECATED"),
        drops_deprecated = u8::from(options.has("DEFINE_NO_DEPRECATED")),
        content = content.unwrap_or_default(),
        building = building,
        visible = visible,
        hidden = hidden,
        mark = mark,
    );
    let file =
        given("EXPORT_FILE_NAME").unwrap_or_else(|| format!("{}_export.h", base.to_lowercase()));
    write(cx, &paths::absolute(file.as_bytes(), cx.binary_dir()), &text)
}

fn add_flags(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let text = "add_compiler_export_flags is obsolete: set the properties CXX_VISIBILITY_PRESET \
        and VISIBILITY_INLINES_HIDDEN.";
    cx.diagnose(Category::Deprecated, text)?;
    if !can_hide(cx)? {
        return Ok(());
    }
    let mut flags = "-fvisibility=hidden".to_owned();
    if is_true(cx, "COMPILER_HAS_HIDDEN_INLINE_VISIBILITY") {
        flags += " -fvisibility-inlines-hidden";
    }
    match args.first() {
        Some(variable) => cx.set(variable, flags),
        None => cx.modify("CMAKE_CXX_FLAGS").push(format!(" {flags}").as_bytes()),
    }
    Ok(())
}
