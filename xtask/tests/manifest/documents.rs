//! The committed schemas and key reference are current, and real files meet the schemas.

use crate::support::{Sandbox, checkout};

const VALIDATE: &str = "
import json, sys, tomllib, jsonschema
schema = json.load(open(sys.argv[1]))
jsonschema.Draft7Validator.check_schema(schema)
for path in sys.argv[2:]:
    with open(path, 'rb') as file:
        jsonschema.validate((tomllib if path.endswith('.toml') else json).load(file), schema)
";

#[test]
fn the_generated_documents_are_current() {
    let sandbox = Sandbox::new();
    let pages = [
        ("manifest", "docs/offload.schema.json"),
        ("plan", "docs/plan.schema.json"),
        ("keys", "docs/manifest-keys.md"),
    ];
    for (subject, path) in pages {
        let (current, path) =
            (sandbox.offconf(&["schema", subject]).ok().stdout, checkout().join(path));
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(&path, &current).unwrap();
        }
        let is_current = std::fs::read_to_string(&path).is_ok_and(|page| page == current);
        assert!(
            is_current,
            "{path} is stale; run: UPDATE_DOCS=1 cargo test --test manifest documents"
        );
    }
}

#[test]
fn a_real_validator_takes_our_manifests_and_plans_and_refuses_a_misspelt_key() {
    let sandbox = Sandbox::starter();
    sandbox.configure(&["-Dclang=clang-19"]);
    let validate = |subject: &str, files: &[&str]| {
        sandbox.write("schema.json", sandbox.offconf(&["schema", subject]).ok().stdout);
        sandbox.run("/usr/bin/python3", &[&["-c", VALIDATE, "schema.json"], files].concat())
    };
    validate("plan", &["build/plan.json"]).ok();
    let [top, sub] = ["offload.toml", "plugins/offload.toml"]
        .map(|name| checkout().join("xtask/tests/manifest/runtime").join(name));
    validate("manifest", &["offload.toml", top.as_str(), sub.as_str()]).ok();
    sandbox.write("bad.toml", "[libraries.a]\nsorces = []\n");
    validate("manifest", &["bad.toml"]).exits(1).says("sorces");
}
