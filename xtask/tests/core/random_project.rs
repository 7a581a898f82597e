//! A tiny project, and random edits of it. Every digit in it ends up in some program's exit code.

use std::fmt::Write;
use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use crate::Seeded;
use crate::support::Sandbox;

/// Files that hold one digit, at the `#`. Two lie outside the source folder.
const DIGITS: [(&str, &str); 9] = [
    ("l0/own.c", "#include \"all.h\"\nint l0(void) { return # + SUM; }\n"),
    ("../beside/l1.c", "#include \"all.h\"\nint l1(void) { return # + SUM; }\n"),
    ("p0.c", "#define OWN #\n#include \"main.h\"\n"),
    ("p1.c", "#define OWN #\n#include \"main.h\"\n"),
    ("second/inner.h", "#define INNER #\n"),
    ("../package/current/outer.h", "#define OUTER #\n"),
    ("made.txt", "#define MADE #\n"),
    ("made.h.in", "#define MADE (# + 1)\n"),
    ("config.h.in", "#define CONFIG #\n"),
];

/// Files that come and go: two that a glob takes, and one that hides `second/inner.h`.
const OPTIONAL: [(&str, &str); 3] = [
    ("l0/a.c", "int a = #;\n"),
    ("l0/b.c", "int b = #;\n"),
    ("first/inner.h", "#define INNER (# + 1)\n"),
];

const ALL_H: &str = "#include <inner.h>\n#include <outer.h>\n#include <config.h>\n\
    #include <made.h>\n#define SUM (INNER + OUTER + CONFIG + MADE + OPTION)\n";
const MAIN_H: &str = "#include \"all.h\"\nint l0(void), l1(void), archived(void);\n\
    int main(void) { return (OWN + SUM + archived() CALLS) % 2; }\n";

/// What a build leaves that can be lost or damaged.
const FRAGILE: [&str; 7] = [
    "bin/p0",
    "obj/p0/p0.c.o",
    "made.h",
    ".ninja_deps",
    ".ninja_log",
    ".offconf/built.json",
    ".offconf/steps.json",
];

#[derive(Debug, Clone, Copy, PartialEq)]
enum Maker {
    Generator,
    Template,
    /// These two leave `made.h` unwritten, so a clean build fails.
    IdleGenerator,
    Nobody,
}

pub struct RandomProject {
    pub sandbox: Sandbox,
    /// The kind of each library that there is.
    libraries: [Option<&'static str>; 2],
    /// Whether `p1` is built by default, if it is there. `p0` always is.
    second_program: Option<bool>,
    maker: Maker,
    /// Whether `maker` was chosen anew since the last build.
    pub has_new_maker: bool,
    option: usize,
    /// The program that each test runs, if the test is there. The first always is.
    tests: [Option<usize>; 3],
}

impl RandomProject {
    pub fn new() -> RandomProject {
        let files = [("all.h", ALL_H), ("main.h", MAIN_H), ("t/canary.test", "RUN: true")];
        let sandbox = Sandbox::with(&files);
        for (name, text) in DIGITS {
            sandbox.write(&name.replace("current", "one"), with_digit(text, 0));
        }
        sandbox.write("../package/two/outer.h", "#define OUTER 1\n");
        sandbox.link("../package/current", "one");
        sandbox.write("first/.keep", "");
        let archives = "for n in 0 1; do echo \"int archived(void) { return $n; }\" >a.c; \
            cc -c a.c; ar rcD $n.a a.o; done; cp 0.a libarchived.a";
        sandbox.run("sh", &["-ec", &format!("cd ../package; {archives}")]).ok();
        let project = RandomProject {
            sandbox,
            libraries: [Some("shared"), Some("static")],
            second_program: Some(false),
            maker: Maker::Generator,
            has_new_maker: false,
            option: 0,
            tests: [Some(0), Some(1), None],
        };
        project.write_manifest(&mut Seeded(0));
        project.sandbox.configure(&[&project.option()]);
        project.sandbox.offconf(&["build"]).ok();
        project
    }

    pub fn option(&self) -> String {
        format!("-Dcflags=-DOPTION={}", self.option)
    }

    pub fn targets(&self) -> Vec<&'static str> {
        ["all"].into_iter().chain(self.second_program.map(|_| "p1")).collect()
    }

    /// Each test, with the program that it runs.
    pub fn tests(&self) -> impl Iterator<Item = (String, String)> {
        let tests = self.tests.iter().enumerate();
        tests.filter_map(|(at, program)| Some((format!("t{at}.test"), format!("p{}", (*program)?))))
    }

    /// Makes one edit, and describes it.
    pub fn edit(&mut self, random: &mut Seeded) -> String {
        let done = self.change(random);
        // An edited output that loses its maker is the user's file, which offconf asks them to move.
        let header = self.sandbox.path("build/made.h");
        if self.has_new_maker && fs::read(&header).is_ok_and(|text| text == b"damaged") {
            fs::remove_file(header).unwrap();
        }
        done
    }

    fn change(&mut self, random: &mut Seeded) -> String {
        let digit = random.below(10);
        if matches!(self.maker, Maker::IdleGenerator | Maker::Nobody) && digit < 7 {
            self.maker = Maker::Generator;
            return self.write_manifest(random);
        }
        match random.below(16) {
            0..=5 => {
                let (name, text) = *pick(random, &DIGITS);
                self.put(name, with_digit(text, digit), random)
            }
            6 | 7 => match *pick(random, &OPTIONAL) {
                (name, _) if fs::remove_file(self.sandbox.path(name)).is_ok() => {
                    format!("rm {name}")
                }
                (name, text) => self.put(name, with_digit(text, digit), random),
            },
            8 => {
                let archive = fs::read(self.sandbox.path(&format!("../package/{}.a", digit % 2)));
                self.put("../package/libarchived.a", archive.unwrap(), random)
            }
            9 => {
                let version = pick(random, &["one", "two"]);
                self.sandbox.link("../package/current", version);
                format!("use package {version}")
            }
            10 => {
                self.option = digit;
                self.sandbox.configure(&[&self.option()]);
                self.option()
            }
            11 => self.damage(random),
            _ => {
                self.reshape(random);
                self.write_manifest(random)
            }
        }
    }

    fn reshape(&mut self, random: &mut Seeded) {
        match random.below(4) {
            0 => {
                self.libraries[random.below(2)] =
                    *pick(random, &[None, Some("shared"), Some("static")])
            }
            1 => self.second_program = *pick(random, &[None, Some(true), Some(false)]),
            2 => self.tests[1 + random.below(2)] = *pick(random, &[None, Some(0), Some(1)]),
            _ => {
                let makers =
                    [Maker::Generator, Maker::Template, Maker::IdleGenerator, Maker::Nobody];
                self.maker = *pick(random, &makers);
                self.has_new_maker = true;
            }
        }
    }

    fn damage(&self, random: &mut Seeded) -> String {
        let name = format!("build/{}", pick(random, &FRAGILE));
        if self.sandbox.path(&name).exists() && random.below(2) == 0 {
            self.sandbox.write(&name, "damaged");
            return format!("damage {name}");
        }
        let _ = fs::remove_file(self.sandbox.path(&name));
        format!("rm {name}")
    }

    fn write_manifest(&self, random: &mut Seeded) -> String {
        let mut text = String::from(
            "[project]\nname = 'p'\n[defaults]\nincludes = ['.', 'first', 'second', '../package/current']\n\
             [suites.s]\ndir = 't'\nmodel = 'native'\ncanary = 't/canary.test'\n\
             [templates]\n'config.h' = 'config.h.in'\n",
        );
        text += match self.maker {
            Maker::Template => "'made.h' = 'made.h.in'\n",
            Maker::Nobody => "",
            _ => {
                "[generators.g]\nscript = 'g.sh'\ninputs = ['made.txt']\nargs = ['${inputs}']\noutputs = ['made.h']\n"
            }
        };
        let (mut links, mut calls) = (Vec::new(), String::new());
        for (at, source) in ["l0/*.c", "../beside/l1.c"].iter().enumerate() {
            if let Some(kind) = self.libraries[at] {
                writeln!(text, "[libraries.l{at}]\nkind = '{kind}'\nsources = ['{source}']")
                    .unwrap();
                links.push(format!("l{at}"));
                calls += &format!("+l{at}()");
            }
        }
        for (at, is_default) in [Some(true), self.second_program].iter().enumerate() {
            let Some(is_default) = is_default else { continue };
            writeln!(text, "[executables.p{at}]\nsources = ['p{at}.c']\ndefault = {is_default}")
                .unwrap();
            writeln!(text, "links = {links:?}\ndefines = ['CALLS={calls}']").unwrap();
            text += "link-flags = ['-L${source}/../package', '-Wl,--undefined=archived', '-larchived']\n";
        }
        let script =
            if self.maker == Maker::IdleGenerator { "true" } else { "cp -p \"$1\" made.h" };
        if !fs::read_to_string(self.sandbox.path("g.sh")).is_ok_and(|old| old.contains(script)) {
            self.sandbox.script("g.sh", script);
        }
        for at in 0..self.tests.len() {
            let _ = fs::remove_file(self.sandbox.path(&format!("t/t{at}.test")));
        }
        for (test, program) in self.tests() {
            self.sandbox.write(&format!("t/{test}"), format!("RUN: {program}"));
        }
        let RandomProject { libraries, second_program, maker, tests, .. } = self;
        let how = self.put("offload.toml", text, random);
        format!("{how} ({libraries:?} {second_program:?} {maker:?} {tests:?})")
    }

    /// Writes a file as an editor, `mv`, a package manager or a wrong clock would.
    fn put(&self, name: &str, content: impl AsRef<[u8]>, random: &mut Seeded) -> String {
        let path = self.sandbox.path(name);
        let before = path.metadata().and_then(|file| file.modified()).ok();
        let (how, time) = match random.below(24) {
            0..=7 => {
                ("an old time", Some(SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000)))
            }
            8..=12 => ("the same time", before),
            // These are rare, as Ninja then rebuilds every time, which would hide a fault.
            13 => ("a future time", Some(SystemTime::now() + Duration::from_secs(86_400))),
            _ => ("its own time", None),
        };
        if random.below(2) == 0 {
            let _ = fs::remove_file(&path);
        }
        self.sandbox.write(name, content);
        if let Some(time) = time {
            File::open(&path).unwrap().set_modified(time).unwrap();
        }
        format!("write {name} with {how}")
    }
}

fn pick<'a, T>(random: &mut Seeded, choices: &'a [T]) -> &'a T {
    &choices[random.below(choices.len())]
}

/// A `#` that starts a line is C's own.
fn with_digit(text: &str, digit: usize) -> String {
    text.replace(" #", &format!(" {digit}")).replace("(#", &format!("({digit}"))
}
