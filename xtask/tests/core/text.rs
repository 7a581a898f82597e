//! Users' text stays text, and equal inputs give equal bytes.

use crate::support::{Sandbox, checkout};
use crate::{MANIFEST, Seeded, small_project};

const PIECES: &[&str] = &[
    " ",
    "$",
    "$$",
    "$in",
    "${x}",
    "$(touch x)",
    "`id`",
    "'",
    "\"",
    "\\",
    "\\\\",
    "#",
    ":",
    ";",
    "&",
    "|",
    "<",
    ">",
    "*",
    "?",
    "~",
    "%s",
    "!",
    "(",
    "[",
    "{",
    "=",
    ",",
    "é",
    "日本",
    "\t",
    "a",
    "-",
    "@",
];

/// The compiler is a script that stores its arguments, so real Ninja and a real shell deliver them.
#[test]
fn flags_reach_the_compiler_and_the_database_as_typed() {
    let mut random = Seeded(1);
    let mut word = |_| {
        (0..1 + random.below(5))
            .fold("--odd=".to_owned(), |word, _| word + PIECES[random.below(PIECES.len())])
    };
    let words: Vec<String> = (0..400).map(&mut word).collect();
    let sandbox = small_project();
    let stores = r#"for word; do shift; case $word in --odd=*) printf '%s\0' "$word";; *) set -- "$@" "$word";; esac; done > "$HOME/words.$$"
        case "$*" in *main.c*-o*main.c.o*) mv "$HOME/words.$$" "$HOME/words";; esac
        exec gcc "$@""#;
    sandbox.script("cc", stores);
    let flags = shlex::try_join(words.iter().map(String::as_str)).unwrap();
    sandbox.configure(&["-Dcc=./cc", &format!("-Dcppflags={flags}")]);
    let delivered =
        || sandbox.read("words").split_terminator('\0').map(str::to_owned).collect::<Vec<_>>();

    let database = sandbox.json("build/compile_commands.json");
    let entry = database
        .as_array()
        .unwrap()
        .iter()
        .find(|entry| entry["file"] == sandbox.path("main.c").as_str());
    let command = entry.unwrap()["command"].as_str().unwrap();
    sandbox.ninja(&["obj/main/main.c.o"]).ok();
    assert_eq!(delivered(), words);
    sandbox.run("sh", &["-c", &format!("rm words && cd build && {command}")]).ok();
    assert_eq!(delivered(), words);
}

#[test]
fn a_newline_in_a_flag_is_refused() {
    let sandbox = small_project();
    sandbox.write("offload.toml", format!("{MANIFEST}defines = [\"A=1\\nbuild x: phony\"]\n"));
    sandbox.offconf(&["configure"]).exits(1).says("line break");
}

#[test]
fn odd_folder_names_build_or_are_refused_by_name() {
    let sandbox = small_project();
    for name in ["a b", "é 日本", "$x", "#x", "%s", "(x)", "[x]", "a=b", "@~!{"] {
        let (source, build) = (format!("../s {name}"), format!("../b {name}"));
        sandbox.run("cp", &["-r", ".", &source]).ok();
        sandbox.offconf(&["configure", "-S", &source, "-B", &build]).ok();
        sandbox.run("ninja", &["-C", &build]).ok();
        sandbox.run("ninja", &["-C", &build, "-n"]).ok().says("no work to do");
        assert_eq!(sandbox.run(sandbox.path(&format!("{build}/bin/main")), &[]).stdout, "42");
    }
    for (name, called) in [
        ("a|b", "vertical bar"),
        ("a\nb", "newline"),
        ("a;b", "semicolon"),
        ("a'b", "single quote"),
    ] {
        let odd = format!("../{name}");
        sandbox.offconf(&["configure", "-B", &odd]).exits(1).says(called);
        assert!(!sandbox.path(&odd).exists());
        sandbox.run("cp", &["-r", ".", &odd]).ok();
        sandbox.offconf(&["configure", "-S", &odd]).exits(1).says(called);
    }
}

#[test]
fn the_starter_passes_its_tests_under_spaces_and_accents() {
    let sandbox = Sandbox::new();
    sandbox.offconf(&["init", "mes projets/é"]).ok();
    sandbox.offconf(&["configure", "-S", "mes projets/é", "-B", "à faire", "-Darch=gfx90a"]).ok();
    sandbox.offconf(&["test", "-B", "à faire", "host"]).ok();
}

#[test]
fn a_manifest_as_people_save_it_gives_the_same_plan() {
    let sandbox = small_project();
    let clean = sandbox.configure(&[]);
    let forms = [
        MANIFEST.replace('\n', "\r\n"),
        format!("\u{feff}{MANIFEST}"),
        MANIFEST.trim().to_owned(),
        MANIFEST.replace('\n', " \t\n  "),
        format!("# écrit à la main\n{MANIFEST}"),
    ];
    for form in forms {
        sandbox.write("offload.toml", form);
        assert_eq!(sandbox.configure(&[]), clean);
    }
    sandbox.write("offload.toml", [MANIFEST.as_bytes(), b"# \xe9crit\n"].concat());
    sandbox.offconf(&["configure"]).exits(1).says("offload.toml:12").says("UTF-8");
}

#[test]
fn equal_inputs_give_equal_bytes() {
    let mut sandbox = Sandbox::new();
    let starter = checkout().join("templates/starter");
    let mut outputs = Vec::new();
    for (order, locale, zone) in [("sort", "C", "UTC"), ("sort -r", "tr_TR.UTF-8", "Asia/Tokyo")] {
        let copy = format!(
            "rm -rf * && here=$PWD && cd \"$0\" && find . -type f | {order} | xargs cp --parents -t \"$here\""
        );
        sandbox.run("sh", &["-c", &copy, starter.as_str()]).ok();
        sandbox.set("LC_ALL", locale);
        sandbox.set("TZ", zone);
        sandbox.configure(&[]);
        let sums = "find build -name .offconf -prune -o -type f -exec cksum {} + | LC_ALL=C sort";
        outputs.push(sandbox.run("sh", &["-c", sums]).ok().says("build.ninja").stdout);
    }
    assert_eq!(outputs[0], outputs[1]);
}

#[test]
fn a_build_path_that_run_lines_cannot_carry_is_refused() {
    Sandbox::starter().offconf(&["configure", "-B", "a=b"]).exits(1).says("equals sign");
}
