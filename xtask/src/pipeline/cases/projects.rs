//! The graph as a pure function of a resolved project.

use offconf_probes::host::Trail;

use super::listing;
use crate::graph::build;
use crate::languages::Language;
use crate::project::{
    Command, Compiles, Generator, Group, Link, LinkItem, Method, Named, Platform, Product, Project,
    Symlink, Target, TargetId,
};
use crate::write::ninja;

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(String::from).collect()
}

fn project(targets: Vec<Target>) -> Project {
    Project {
        build: "/b".into(),
        targets,
        device_libraries: Vec::new(),
        generators: Vec::new(),
        groups: Vec::new(),
        files: Vec::new(),
        defaults: Vec::new(),
        pools: Vec::new(),
        install: None,
        suites: None,
        expected: Vec::new(),
    }
}

/// It compiles `NAME.c`.
fn target(name: &str, product: Product) -> Target {
    let compiles = Compiles {
        command: words("cc"),
        source_dir: "/s".to_owned(),
        sources: vec![format!("{name}.c")],
        object_dir: "obj".to_owned(),
        ..Compiles::new(Language::C)
    };
    Target {
        name: Some(Named::ours(name)),
        compiles: vec![compiles],
        given_objects: Vec::new(),
        product: Some(product),
        by_default: true,
    }
}

fn archive(at: usize, name: &str) -> Target {
    let file = Named::ours(format!("lib{name}.a"));
    let product = Product::new(file, Method::Archive { archiver: "ar".to_owned() });
    target(name, Product { items: vec![LinkItem::Objects(TargetId(at))], ..product })
}

fn linked(file: &str, soname: Option<&str>, rpath: &str, items: Vec<LinkItem>) -> Product {
    let machine = offconf_probes::Target::native();
    let link = Link {
        command: words("cc"),
        soname: soname.map(String::from),
        rpath: Platform { target: &machine, stub_folders: Vec::new() }.rpath(&words(rpath)),
        for_install: None,
        tools: Vec::new(),
    };
    Product { items, ..Product::new(Named::ours(file), Method::Link(Box::new(link))) }
}

#[test]
fn a_link_keeps_its_order_its_repeats_and_the_commands_around_it() {
    let [a, b] = [0, 1].map(|at| LinkItem::Library(TargetId(at)));
    let own = LinkItem::Objects(TargetId(2));
    let items = vec![own, a.clone(), LinkItem::Word("-lm".to_owned()), b, a];
    let program = Product {
        pre_link: vec![Command::new(["echo", "before"])],
        post_build: vec![Command::new(["sign", "/elsewhere/app"])],
        byproducts: words("app.sig"),
        ..linked("/elsewhere/app", None, "", items)
    };
    let graph = build(project(vec![archive(0, "a"), archive(1, "b"), target("app", program)]));
    insta::assert_snapshot!(listing(&graph.unwrap()));
}

#[test]
fn a_stub_is_linked_and_never_reaches_the_loader() {
    let machine = offconf_probes::Target::native();
    let platform = Platform { target: &machine, stub_folders: Vec::new() };
    let mut items = vec![LinkItem::Objects(TargetId(0))];
    for file in ["/cuda/stubs/libcuda.so", "/opt/z/libz.so"] {
        items.extend([
            LinkItem::Word(file.to_owned()),
            LinkItem::Outside(platform.library(file.as_ref())),
        ]);
    }
    let mut plugin = linked("lib/libp.so.1", Some("libp.so.1"), "/cuda/stubs:/opt/z /opt/z", items);
    plugin
        .symlinks
        .push(Symlink { path: Named::ours("lib/libp.so"), text: "libp.so.1".to_owned() });
    let items = vec![LinkItem::Objects(TargetId(1)), LinkItem::Library(TargetId(0))];
    let user = linked("bin/user", None, "$ORIGIN/../lib", items);
    let graph = build(project(vec![target("p", plugin), target("user", user)]));
    insta::assert_snapshot!(listing(&graph.unwrap()));
}

#[test]
fn ninja_gets_each_kind_of_edge() {
    let mut project = project(vec![archive(0, "a")]);
    let compiles = &mut project.targets[0].compiles[0];
    (compiles.after, compiles.depends) = (words("made"), words("a.pch"));
    project.generators.push(Generator {
        commands: vec![Command::new(["gen"])],
        folder: "/s".to_owned(),
        inputs: vec!["/s/a b.in".to_owned()],
        after: words("nothing-here"),
        outputs: vec![Named::ours("a.pch")],
        is_lenient: true,
        ..Generator::default()
    });
    for (name, members) in [("made", "a.pch"), ("nothing-here", "")] {
        project.groups.push(Group {
            name: Named::ours(name),
            members: words(members),
            by_default: false,
        });
    }
    let setting =
        ninja::Setting { program: "offconf", host_name: "here", machine: &Trail::default() };
    let mut text = Vec::new();
    ninja::write(&build(project).unwrap(), &setting, &mut text).unwrap();
    let text = String::from_utf8(text).unwrap();
    let edges: Vec<_> = text.lines().filter(|line| line.starts_with("build ")).collect();
    insta::assert_snapshot!(edges.join("\n"));
}

#[test]
fn two_makers_of_one_file_are_refused() {
    let error = build(project(vec![archive(0, "a"), archive(1, "a")])).unwrap_err().to_string();
    assert!(error.contains("two things called `liba.a`"), "{error}");
}
