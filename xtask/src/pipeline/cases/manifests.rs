//! The graph as a pure function of a manifest and of recorded facts.

use camino::Utf8Path;
use offconf_probes::Host;
use offconf_probes::host::Environment;

use super::listing;
use crate::facts::Prober;
use crate::facts::recorded::{self, Recorded};
use crate::from_manifest::{self, Context};
use crate::manifest::{FILE_NAME, ManifestFiles};
use crate::pipeline::{needs, read, values};
use crate::{decide, graph};

/// No manifest here has a condition, so reading one asks nothing of the machine.
fn graph_of(text: &str, args: &[&str], machine: impl FnOnce(Recorded) -> Recorded) -> String {
    let folder = tempfile::tempdir().unwrap();
    let (source, build) = (Utf8Path::from_path(folder.path()).unwrap(), Utf8Path::new("/b"));
    std::fs::write(source.join(FILE_NAME), format!("[project]\nname = 'p'\n{text}")).unwrap();
    for name in text.split('\'').filter(|word| word.ends_with(".c") || word.ends_with(".cpp")) {
        std::fs::write(source.join(name), "").unwrap();
    }
    let host = Host::new(Environment::current());
    let files = ManifestFiles::open(&host, &host, source, build).unwrap();
    let declarations = needs::declarations(&files.declarations().unwrap());
    let options = recorded::options(&declarations, args);
    let prober = Prober::new(host.fork(), &options, build).unwrap();
    let values = values::of_options(&declarations, &options, "/offconf".as_ref()).unwrap();
    let manifest = &read(&files, &values, &options, &prober).unwrap();
    drop(prober);

    let Recorded { facts, options } =
        &machine(Recorded::with_options(needs::of(manifest, &options), options));
    let decisions = &decide::decide(facts, options).unwrap();
    let context =
        Context { manifest, options, facts, decisions, build, program: "/offconf".as_ref() };
    let graph = graph::build(from_manifest::resolve(context).unwrap()).unwrap();
    listing(&graph).replace(source.as_str(), "/s")
}

#[test]
fn usage_spreads_along_public_links_and_objects_stop_at_the_first_file() {
    let text = "
        [libraries.base]
        sources = ['base.c']
        public-defines = ['BASE']
        system-libraries = ['m']
        [libraries.parts]
        kind = 'object'
        sources = ['parts.cpp']
        public-includes = ['parts']
        [libraries.core]
        kind = 'shared'
        version = '1.2'
        sources = ['core.c', 'odd.c']
        per-file = [{ sources = ['odd.c'], flags = ['-O0'] }]
        links = ['parts']
        private-links = ['base']
        [executables.app]
        sources = ['app.c']
        links = ['core']
    ";
    insta::assert_snapshot!(graph_of(text, &[], |machine| machine));
}

#[test]
fn an_install_rpath_that_differs_gives_a_second_link() {
    let text = "
        [libraries.core]
        kind = 'shared'
        sources = ['core.c']
        [executables.app]
        sources = ['app.c']
        links = ['core']
    ";
    let args = ["-Dlibdir=lib64", "-Dbuild-type=Debug"];
    insta::assert_snapshot!(graph_of(text, &args, |machine| machine));
}

#[test]
fn device_code_and_a_plugin_follow_the_decisions() {
    let text = "
        [device-libraries.kernels]
        sources = ['device.c']
        embed = ['ptx']
        [plugins.cuda]
        backend = 'cuda'
        sources = ['plugin.c']
        private-links = ['kernels']
    ";
    let machine = |machine: Recorded| machine.clang(19).cuda("12.4");
    insta::assert_snapshot!(graph_of(text, &["-Darch=sm_80"], machine));
}
