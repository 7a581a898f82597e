//! The manual's commands and manifests work, and its links lead somewhere.

use camino::Utf8PathBuf;

use crate::support::{OFFCONF, Sandbox, checkout, tool};

fn pages() -> Vec<(Utf8PathBuf, String)> {
    let docs =
        checkout().join("docs").read_dir_utf8().unwrap().map(|entry| entry.unwrap().into_path());
    let paths =
        docs.filter(|path| path.extension() == Some("md")).chain([checkout().join("README.md")]);
    paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

/// The code blocks that are marked as `language` and nothing more.
fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let fenced = page.split("\n```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

/// The blocks of one page run in order in one starter project, as a reader would type them.
#[test]
fn every_sh_block_runs_in_a_starter_project() {
    let mut ran = 0;
    for (path, page) in pages() {
        let script = blocks(&page, "sh").join("\n");
        if !script.is_empty() {
            let mut sandbox = Sandbox::starter();
            sandbox.link("../tools/offconf", OFFCONF);
            sandbox.prepend_path(format!("{}:{}", sandbox.path("../tools"), tool("cmake/bin")));
            let run = sandbox.run("bash", &["-exc", &script]);
            assert_eq!(run.code, 0, "{path}:\n{}", run.text());
            ran += 1;
        }
    }
    assert!(ran >= 3);
}

/// Files that a manifest names are made up empty, so this shows that it configures, not that it builds.
#[test]
fn every_whole_manifest_configures() {
    let mut ran = 0;
    for (path, page) in pages() {
        for manifest in blocks(&page, "toml") {
            let sandbox = Sandbox::with(&[("offload.toml", manifest)]);
            let is_path =
                |word: &&str| !word.contains([' ', '$', '=']) && !word.starts_with(['/', '-']);
            for word in manifest.split('"').skip(1).step_by(2).filter(is_path) {
                let path = sandbox.path(&word.replace('*', "x"));
                match path.extension() {
                    Some(_) => drop(sandbox.script(&word.replace('*', "x"), "")),
                    None => drop(std::fs::create_dir_all(path)),
                }
            }
            let cuda = format!("-Dcuda-root={}", tool("conda-cuda-12.4"));
            let run = sandbox.offconf(&["configure", "-B", "../build", &cuda]);
            assert_eq!(run.code, 0, "{path}:\n{}", run.text());
            ran += 1;
        }
    }
    assert!(ran >= 2);
}

#[test]
fn every_link_has_a_target() {
    for (path, page) in pages() {
        let targets = page.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| target.contains('.') && !target.contains([':', ' ']))
        {
            assert!(path.with_file_name(target).exists(), "{path} links to {target}");
        }
    }
}

#[test]
fn every_command_has_help_with_an_example_and_completes() {
    let sandbox = Sandbox::new();
    let completions = sandbox.offconf(&["completions", "bash"]).ok().stdout;
    sandbox.write("completions", &completions);
    sandbox.run("bash", &["-c", ". completions && complete -p offconf"]).ok();
    for command in
        "configure build install test probe explain options bundle init import".split(' ')
    {
        sandbox.offconf(&[command, "--help"]).ok().says("Example").never_says("\u{1b}");
        assert!(completions.contains(command));
    }
    assert_eq!(sandbox.offconf(&["confgure"]).exits(2).says("configure").stdout, "");
}

#[test]
fn colour_needs_a_terminal_and_yields_to_no_color() {
    let mut sandbox = Sandbox::new();
    let on_terminal = |sandbox: &Sandbox| {
        sandbox.run("script", &["-qc", &format!("{OFFCONF} configure"), "/dev/null"])
    };
    sandbox.offconf(&["configure"]).says("error").never_says("\u{1b}");
    on_terminal(&sandbox).says("\u{1b}[");
    sandbox.set("NO_COLOR", "1");
    on_terminal(&sandbox).says("error").never_says("\u{1b}");
}
