//! The sections of a manifest. Each subject declares the keys of its own.

use super::shape::{Key, Shape, TEXTS};
use super::{
    checks, dependencies, device, generators, install, options, plain_tests, settings, suites,
    targets, templates, variables,
};

const PROJECT: Shape = Shape::Table(&[
    Key::new("name", Shape::Word, "The project's name, which the top manifest must give."),
    Key::new("version", Shape::Word, "Its version, such as `1.2.0`."),
    Key::new("build-type", Shape::Word, "The build type until one is chosen. Default: `Release`."),
    Key::new("subfolders", TEXTS, "Folders with a manifest of their own."),
]);

pub const ROOT: Shape = Shape::Table(&[
    Key::new("project", PROJECT, "What is being built."),
    Key::new("options", options::SHAPE, "The project's own options."),
    Key::new("variables", variables::SHAPE, "Values for references and templates."),
    Key::new("dependencies", dependencies::SHAPE, "Libraries and programs from outside."),
    Key::new("checks", checks::SHAPE, "Questions for the compiler."),
    Key::new("templates", templates::SHAPE, "Files written under `${build}`, by their path."),
    Key::new("generators", generators::SHAPE, "Commands that make files during the build."),
    Key::new("defaults", settings::DEFAULTS, "Settings for the targets here and in subfolders."),
    Key::new("libraries", targets::LIBRARIES, "Libraries, built under `<build>/lib`."),
    Key::new("executables", targets::EXECUTABLES, "Programs, built under `<build>/bin`."),
    Key::new("plugins", targets::PLUGINS, "Libraries with a back end."),
    Key::new("device-libraries", device::SHAPE, "One linked bitcode file for each architecture."),
    Key::new("groups", generators::GROUPS, "Ninja targets that build several others."),
    Key::new("tests", plain_tests::SHAPE, "Commands whose exit code is a verdict."),
    Key::new("suites", suites::SUITES, "Folders of lit tests."),
    Key::new("variants", suites::VARIANTS, "Further ways to run every test."),
    Key::new("install", install::SHAPE, "What `install` copies."),
]);
