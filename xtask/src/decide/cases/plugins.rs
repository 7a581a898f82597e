//! The table of plugins, and the files made of device libraries.

use insta::assert_snapshot;
use itertools::Itertools;
use offconf_probes::{Outcome, Triple, Version};

use super::{Cases, device_library, plugin};
use crate::backends::Backend;
use crate::decide::plugins::Linkage;
use crate::facts::Facts;
use crate::facts::needs::{Form, Needs, Plugin};
use crate::facts::recorded::Recorded;

/// A plugin for each vendor, both changed by `shape` and given `option`, whose `*` is the name.
fn both(shape: fn(&mut Plugin), option: &str) -> Recorded {
    let mut plugins = vec![plugin("green", Backend::Cuda), plugin("red", Backend::AmdGpu)];
    plugins.iter_mut().for_each(shape);
    let args = ["green", "red"].map(|name| format!("-D{}", option.replace('*', name)));
    Recorded::new(Needs { plugins, ..Needs::default() }, &[&args[0], &args[1]])
}

#[test]
fn plugins() {
    let mut cases = Cases::showing(|decisions| {
        let rows = decisions.plugins.iter().map(|(name, it)| {
            assert_eq!(it.library.is_some(), it.linkage == Some(Linkage::Link));
            format!(
                "{name}: built {}, {:?}, tested {}; {}",
                it.build, it.linkage, it.tests, it.reason
            )
        });
        rows.collect()
    });
    let usual: fn(&mut Plugin) = |_| ();
    let no_dlopen: fn(&mut Plugin) = |plugin| plugin.can_dlopen = false;
    let is_static: fn(&mut Plugin) = |plugin| plugin.is_static = true;
    let with_library = [
        ("usual", usual, &["link.*=auto", "link.*=link", "link.*=dlopen"][..]),
        ("usual", usual, &["tests.*=off", "plugin.*=off"]),
        ("no dlopen form", no_dlopen, &["link.*=dlopen"]),
        ("static", is_static, &["link.*=auto", "link.*=link"]),
    ];
    for (title, shape, options) in with_library {
        for option in options {
            cases.add(&format!("{title}, {option}"), both(shape, option).cuda("12.4").rocm());
        }
    }
    let without = [
        ("usual", usual, &["link.*=auto", "link.*=link", "link.*=dlopen", "tests.*=on"][..]),
        ("no dlopen form", no_dlopen, &["link.*=auto", "plugin.*=on", "tests.*=on"]),
    ];
    for (title, shape, options) in without {
        for option in options {
            cases.add(&format!("no library, {title}, {option}"), both(shape, option));
        }
    }
    for (title, shape) in [("usual", usual), ("no dlopen form", no_dlopen)] {
        let machine = both(shape, "link.*=auto").node("amd.json", "gfx90a", None);
        cases.add(&format!("no library, {title}, a node with an AMD GPU"), machine);
    }
    for option in ["plugin.*=auto", "plugin.*=on"] {
        let for_i686 = |facts: &mut Facts| facts.toolchain.target.triple = Triple::new("i686");
        cases.add(&format!("i686, {option}"), both(usual, option).with(for_i686));
    }
    assert_snapshot!(cases.text);
}

#[test]
fn device_libraries() {
    let mut cases = Cases::showing(|decisions| {
        let mut lines =
            vec![format!("{}: {}", decisions.bitcode.enabled, decisions.bitcode.reason)];
        for (arch, steps) in &decisions.device_libraries["rt"] {
            lines
                .push(format!("{arch}: {}", steps.files.values().chain(&steps.dropped).join(", ")));
        }
        lines
    });
    let library = |option, forms: &[Form], is_linked: bool| {
        let mut needs = device_library();
        needs.device_libraries[0].embed = forms.to_vec();
        if is_linked {
            needs.device_libraries[0].linked_by.push("app".into());
        }
        Recorded::new(needs, &["-Darch=sm_80,gfx90a:xnack-", option])
    };
    let auto = "-Dbitcode=auto";
    cases.add("every form", library(auto, &Form::ALL, true).clang(19).cuda("12.4"));
    cases.add("no ptxas", library(auto, &Form::ALL, false).clang(19));
    cases.add("no ptxas, and a program links it", library(auto, &Form::ALL, true).clang(19));
    cases.add("no ptxas, and it is on", library("-Dbitcode=on", &Form::ALL, false).clang(19));
    for option in [auto, "-Dbitcode=on", "-Dbitcode=off"] {
        cases.add(&format!("no clang, {option}"), library(option, &[], false));
    }
    for (release, forms) in [(14, &[][..]), (22, &[]), (22, &[Form::Ptx])] {
        let machine = library(auto, forms, false).clang(19).with(|facts| {
            if let Outcome::Found { value, .. } = &mut facts.gpu.llvm_link.outcome {
                (value.path, value.version) =
                    ("/other/llvm-link".into(), Some(Version::new(release, 0)));
            }
        });
        cases.add(&format!("llvm-link {release}, forms {forms:?}"), machine);
    }
    assert_snapshot!(cases.text);
}
