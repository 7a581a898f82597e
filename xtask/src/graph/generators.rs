//! The steps of a project's own commands.

use camino::Utf8Path;

use super::model::{Graph, Step};
use crate::lexical;
use crate::project::{Command, Content, Generator};

const KEEP_PATH: &str = ".offconf/keep-unchanged.sh";
/// Ninja takes a new date for a change, and most generators rewrite every output every time.
const KEEP_SCRIPT: &str = r#"# Usage: before|after FOLDER OUTPUT...
# Run around a generator, this gives each output that came out the same its old date again.
when=$1 copies=$2 number=0
shift 2
mkdir -p "$copies" || exit
for output; do
  number=$((number + 1))
  copy=$copies/$number
  if [ "$when" = before ]; then
    # An old output must not stand in for one that is no longer written.
    [ -d "$output" ] || [ ! -e "$output" ] || mv -f "$output" "$copy" || exit
  elif [ ! -e "$output" ]; then
    echo "the generator did not write $output" >&2
    exit 1
  elif [ -L "$output" ]; then
    :
  elif cmp -s "$output" "$copy"; then
    touch -r "$copy" "$output"
  else
    # The generator may have copied an old date.
    touch "$output"
  fi
done
[ "$when" = before ] || rm -rf "$copies"
"#;

pub fn add(generator: &Generator, build: &Utf8Path, graph: &mut Graph) {
    let outputs: Vec<String> = generator.outputs.iter().map(|one| one.name.clone()).collect();
    // Depfiles and commands name these by their absolute paths, which to Ninja are other files.
    for path in outputs.iter().filter(|path| !path.starts_with('/')) {
        graph.alias(build.join(path).as_str(), vec![path.clone()]);
    }

    // Ninja makes the folders of the outputs, and no others.
    let depfile_folder = generator.depfile.as_ref().and_then(|path| Some(path.rsplit_once('/')?.0));
    let folders =
        Vec::from_iter(lexical::under(&generator.folder, build).into_iter().chain(depfile_folder));
    let mut commands = Vec::new();
    if !folders.is_empty() {
        commands.push(Command::new(["mkdir", "-p"]).args(folders));
    }
    let first = commands.len();
    commands.push(Command::new(["cd", &generator.folder]));
    commands.extend_from_slice(&generator.commands);
    commands.push(Command::new(["cd", build.as_str()]));
    if !generator.is_lenient {
        graph.files.insert(KEEP_PATH.to_owned(), Content::Text(KEEP_SCRIPT.to_owned()));
        let copies = format!(
            ".offconf/before/{}",
            &blake3::hash(outputs.concat().as_bytes()).to_hex()[..16]
        );
        let keep = |when| Command::new(["sh", KEEP_PATH, when, &copies]).args(&outputs);
        commands.insert(first, keep("before"));
        commands.push(keep("after"));
    }
    graph.steps.push(Step {
        action: "Generating",
        commands,
        inputs: generator.inputs.clone(),
        depends: generator.depends.clone(),
        outputs,
        depfile: generator.depfile.clone(),
        tools: generator.tools.clone(),
        after: generator.after.clone(),
        comment: generator.comment.clone(),
        pool: generator.pool.clone(),
        is_custom: generator.is_lenient,
    });
}
