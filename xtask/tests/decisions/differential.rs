//! offconf's verdicts against what real clang and real ptxas do.

use std::collections::{BTreeMap, HashMap, HashSet};

use camino::Utf8PathBuf;
use offconf_probes::gpu::{Arch, Vendor};

use crate::fixtures::*;
use crate::support::{Sandbox, tool};

/// Every version in NVIDIA's history from 3.2 on, and some that never were.
const EVERY_PTX: &str = "3.2 4.0 4.1 4.2 4.3 5.0 6.0 6.1 6.2 6.3 6.4 6.5 6.6 7.0 7.1 7.2 7.3 7.4 \
                         7.5 7.6 7.7 7.8 7.9 8.0 8.1 8.2 8.3 8.4 8.5 8.6 8.7 8.8 8.9 9.0 9.1 9.5";

/// The whole matrix takes minutes and more toolkits, and `scripts/ptx-matrix` asks for it.
#[test]
fn decisions_agree_with_the_real_tools() {
    if std::env::var_os("OFFCONF_WHOLE_MATRIX").is_some() { the_whole_matrix() } else { a_sample() }
}

fn a_sample() {
    let nvidia = ["sm_35", "sm_60", "sm_80", "sm_90a", "sm_101", "sm_110"];
    let cases =
        [(14, "ptxas-13.0"), (16, "ptxas-11.8"), (19, "conda-cuda-12.4"), (22, "ptxas-13.0")];
    for (clang, toolkit) in cases {
        let mut bench = Bench::new(clang);
        bench.compare_nvidia(toolkit, &nvidia, &["6.3", "7.5", "8.0", "9.0"]);
        bench.compare_amd(&["gfx90a", "gfx940", "gfx1100"]);
    }
}

fn the_whole_matrix() {
    let known: Vec<Arch> = Arch::known().collect();
    let [nvidia, amd] = Vendor::ALL.map(|vendor| {
        known.iter().filter(|arch| arch.vendor() == vendor).map(Arch::as_str).collect::<Vec<_>>()
    });
    let versions: Vec<&str> = EVERY_PTX.split(' ').collect();
    let compare = |clang| {
        let mut bench = Bench::new(clang);
        bench.compare_amd(&amd);
        for toolkit in ["ptxas-11.8", "conda-cuda-12.4", "ptxas-12.9", "ptxas-13.0", "ptxas-13.5"] {
            bench.compare_nvidia(toolkit, &nvidia, &versions);
        }
        let [refused, accepted] = bench.tally;
        println!("clang {clang}: agreed on {accepted} accepted and {refused} refused");
    };
    std::thread::scope(|scope| {
        for clang in [14, 16, 19, 22] {
            scope.spawn(move || compare(clang));
        }
    });
}

struct Bench {
    sandbox: Sandbox,
    clang: String,
    /// The PTX file that clang wrote for an architecture, if it has the version asked for.
    written: HashMap<(String, String), Option<Utf8PathBuf>>,
    /// The architectures that clang refused as such.
    unknown: HashSet<String>,
    /// How many were refused, and how many accepted.
    tally: [usize; 2],
}

impl Bench {
    fn new(clang: u32) -> Bench {
        let mut sandbox = project(DEVICE_LIBRARY);
        // Clang 22 refuses too low a PTX version by crashing, and naming the frames is slow.
        sandbox.set("LLVM_DISABLE_SYMBOLIZATION", 1);
        sandbox.write("k.cu", "__attribute__((global)) void k(int *p) { p[0] = p[1] + 1; }\n");
        Bench {
            sandbox,
            clang: format!("clang-{clang}"),
            written: HashMap::new(),
            unknown: HashSet::new(),
            tally: [0; 2],
        }
    }

    fn compare_nvidia(&mut self, toolkit: &str, archs: &[&str], versions: &[&str]) {
        let cuda = real_toolkit(toolkit);
        let unasked = self.accepted(&[&cuda], archs);
        let ptxas = find_ptxas(toolkit);
        for (arch, device) in &unasked {
            let ptx = device["ptx"].as_str().unwrap();
            assert!(
                self.assembles(&ptxas, arch, ptx),
                "{} {toolkit}: chose {ptx} for {arch}",
                self.clang
            );
        }
        for ptx in versions {
            let accepted = self.accepted(&[&cuda, &format!("-Dptx={ptx}")], archs);
            // ptxas 13.0 alone takes sm_88 below PTX 9.0, against its manual.
            for arch in archs
                .iter()
                .filter(|arch| **arch != "sm_88" || accepted.contains_key("sm_88") || *ptx >= "9.0")
            {
                let case = format!("{}, {toolkit}, {arch}, PTX {ptx}", self.clang);
                let works = self.assembles(&ptxas, arch, ptx);
                assert_eq!(
                    accepted.get(*arch).map(|device| &device["ptx"] == ptx),
                    works.then_some(true),
                    "{case}"
                );
                assert!(!works || unasked.contains_key(*arch), "refused with no -Dptx: {case}");
                self.tally[usize::from(works)] += 1;
            }
        }
    }

    fn compare_amd(&mut self, archs: &[&str]) {
        let accepted = self.accepted(&[], archs);
        for arch in archs {
            let mut args = vec!["-triple", "amdgcn-amd-amdhsa", "-x", "hip", "-O2"];
            args.extend(arch.ends_with("-generic").then_some("-mcode-object-version=6"));
            let run = self.compile(arch, &args);
            let size = run.as_deref().and_then(|text| text.split_once(".wavefront_size:"));
            let size = size.and_then(|(_, rest)| rest.split_whitespace().next()?.parse().ok());
            let planned = accepted.get(*arch).and_then(|device| device["wavefront"].as_u64());
            assert_eq!(planned, size, "{} {arch}", self.clang);
            self.tally[usize::from(size.is_some())] += 1;
        }
    }

    /// The plan's device for each of `archs` that offconf takes when asked for it by name.
    fn accepted(&self, args: &[&str], archs: &[&str]) -> BTreeMap<String, serde_json::Value> {
        let mut left = archs.to_vec();
        while !left.is_empty() {
            let options = [format!("-Dclang={}", self.clang), format!("-Darch={}", left.join(","))];
            let run = configure(&self.sandbox, &[args, &[&options[0], &options[1]]].concat());
            if run.code == 0 {
                return serde_json::from_value(
                    self.sandbox.json("build/plan.json")["devices"].take(),
                )
                .unwrap();
            }
            let before = left.len();
            left.retain(|arch| !run.stderr.contains(&format!("asks for {arch}, but")));
            assert!(left.len() < before, "{}", run.stderr);
        }
        BTreeMap::new()
    }

    fn assembles(&mut self, ptxas: &Utf8PathBuf, arch: &str, ptx: &str) -> bool {
        let key = (arch.to_owned(), ptx.to_owned());
        if !self.written.contains_key(&key) {
            let feature = format!("+ptx{}", ptx.replace('.', ""));
            let args =
                ["-triple", "nvptx64-nvidia-cuda", "-x", "cuda", "-target-feature", &feature];
            let text = self.compile(arch, &args);
            let text = text.filter(|text| text.contains(&format!(".version {ptx}\n")));
            self.written.insert(
                key.clone(),
                text.map(|text| self.sandbox.write(&format!("{arch}-{ptx}.ptx"), text)),
            );
        }
        self.written[&key].as_ref().is_some_and(|file| {
            self.sandbox.run(ptxas, &["-arch", arch, file.as_str(), "-o", "k.cubin"]).code == 0
        })
    }

    /// Without clang's driver, which would add a PTX version of its own.
    fn compile(&mut self, arch: &str, args: &[&str]) -> Option<String> {
        if self.unknown.contains(arch) {
            return None;
        }
        let start = ["-cc1", "-fcuda-is-device", "-S", "-o", "-", "-target-cpu", arch];
        let run = self.sandbox.run(&self.clang, &[&start, args, &["k.cu"]].concat());
        self.unknown.extend(run.stderr.contains("unknown target CPU").then(|| arch.to_owned()));
        (run.code == 0).then_some(run.stdout)
    }
}

fn find_ptxas(toolkit: &str) -> Utf8PathBuf {
    let run = Sandbox::new()
        .run("find", &[tool(toolkit).as_str(), "-name", "ptxas", "-type", "f", "-size", "+1M"]);
    run.ok().stdout.lines().next().unwrap().into()
}
