//! Templates, generators and groups, and making their headers visible to every compile.

use std::collections::{BTreeSet, HashMap, HashSet};

use camino::Utf8Path;

use super::{Command, Content, Context, Graph, Step};
use crate::error::{Error, Result};
use crate::lexical;
use crate::manifest::Text;
use crate::manifest::generators::Generator;
use crate::manifest::sources::is_header;

/// Stand for all generated headers, and for those that wait for nothing to be compiled.
const ALL_HEADERS: &str = ".offconf/headers";
const EARLY_HEADERS: &str = ".offconf/early-headers";
const NOTHING: &str = ".offconf/nothing";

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
    rm -f "$copy"
    [ ! -f "$output" ] || cp -p "$output" "$copy" || exit
  elif [ ! -e "$output" ]; then
    echo "the generator did not write $output" >&2
    exit 1
  elif cmp -s "$output" "$copy"; then
    touch -r "$copy" "$output"
  fi
done
[ "$when" = before ] || rm -rf "$copies"
"#;

/// Where generated headers lie, and what a compile must wait for.
pub struct Headers<'a> {
    /// The folder of each manifest that has some, and a folder to include for it.
    folders: BTreeSet<(&'a str, String)>,
    has_any: bool,
    has_early: bool,
}

impl<'a> Headers<'a> {
    pub fn of(context: Context<'a>) -> Headers<'a> {
        let manifest = context.manifest;
        let templates = manifest.templates.iter().map(|one| (&one.home, &one.output));
        let generators = manifest.generators.iter();
        let made = generators.flat_map(|one| one.outputs.iter().map(|output| (&one.home, output)));
        let mut folders = BTreeSet::new();
        for (home, output) in templates.chain(made).filter(|(_, path)| is_header(path.as_str())) {
            let include = Utf8Path::new(home).join("include");
            if Utf8Path::new(output.as_str()).starts_with(&include) {
                folders.insert((home.as_str(), format!("-I{}", context.build.join(include))));
            }
            let folder = lexical::normal(context.build.join(home).as_str()).into_owned();
            folders.insert((home.as_str(), format!("-I{folder}")));
        }
        let [has_any, has_early] =
            [false, true].map(|early| headers(context, early).next().is_some());
        Headers { folders, has_any, has_early }
    }

    /// The `-I` flags for a target of the manifest at `home`. Those of its own manifest come first,
    /// then those above it, so that each `config.h` is the nearest.
    pub fn includes(&self, home: &str) -> Vec<String> {
        let mut folders: Vec<_> = self.folders.iter().collect();
        folders.sort_by_key(|(owner, _)| match Utf8Path::new(home).starts_with(owner) {
            true => home.len().saturating_sub(owner.len()),
            false => usize::MAX,
        });
        folders.into_iter().map(|(_, flag)| flag.clone()).collect()
    }

    /// What must exist before a compile. One that `feeds_headers` waits only for the early ones.
    pub fn wait_for(&self, needs: &[Text], feeds_headers: bool) -> Vec<String> {
        let (name, exists) = if feeds_headers {
            (EARLY_HEADERS, self.has_early)
        } else {
            (ALL_HEADERS, self.has_any)
        };
        let mut after = outputs(needs);
        after.extend(exists.then(|| name.to_owned()));
        after
    }
}

/// The `-I` flags that find generated headers, for the manifest at `home`.
pub fn includes(context: Context, home: &str) -> Vec<String> {
    Headers::of(context).includes(home)
}

/// The Ninja targets for the names in a `needs` list. [`add`] sees to it that each exists.
pub fn outputs(names: &[Text]) -> Vec<String> {
    names.iter().map(|name| name.value.clone()).collect()
}

/// The rest of a path that lies in the build directory.
pub fn relative<'a>(context: Context, path: &'a str) -> Option<&'a str> {
    lexical::under(path, context.build)
}

/// A file of the sources or of the build directory, as a step names it.
pub fn input(context: Context, file: &Text) -> String {
    relative(context, file.as_str()).map_or_else(|| file.path().into(), String::from)
}

/// `programs` holds the file of each executable of the project.
pub fn add(context: Context, programs: &HashMap<&str, String>, graph: &mut Graph) -> Result<()> {
    let manifest = context.manifest;
    let mut problems = Error::default();
    for generator in &manifest.generators {
        graph.steps.extend(problems.keep(step(context, generator, programs)));
        let made: Vec<String> = generator.outputs.iter().map(|path| path.value.clone()).collect();
        // Depfiles and commands name these by their absolute paths, which to Ninja are other files.
        for path in &made {
            graph.alias(context.build.join(path).as_str(), vec![path.clone()]);
        }
        graph.defaults.extend(made.iter().filter(|_| generator.by_default).cloned());
        graph.alias(generator.name.as_str(), made);
        graph.files.insert(KEEP_PATH.to_owned(), Content::Text(KEEP_SCRIPT.to_owned()));
    }
    for (name, early) in [(ALL_HEADERS, false), (EARLY_HEADERS, true)] {
        let made: Vec<String> = headers(context, early).map(|path| path.value.clone()).collect();
        if !made.is_empty() {
            graph.alias(name, made);
        }
    }
    for group in &manifest.groups {
        graph.alias(group.name.as_str(), outputs(&group.members));
    }
    fill_empty_names(context, graph);
    problems.or(())
}

/// What is needed but not built stands for a file that never changes. Ninja would take a name with
/// nothing behind it for out of date on every run.
fn fill_empty_names(context: Context, graph: &mut Graph) {
    let made: HashSet<&String> = graph.steps.iter().flat_map(|step| &step.outputs).collect();
    for name in context.manifest.needs().flatten().filter(|name| !made.contains(&name.value)) {
        let members = graph.aliases.entry(name.value.clone()).or_default();
        if members.is_empty() {
            members.push(NOTHING.to_owned());
            graph.files.insert(NOTHING.to_owned(), Content::Text(String::new()));
        }
    }
}

/// These come last, so that one that takes the place of another file is noticed.
pub fn add_templates(context: Context, graph: &mut Graph) -> Result<()> {
    let mut problems = Error::default();
    for template in &context.manifest.templates {
        let content = match String::from_utf8(template.render(&context.manifest.values)) {
            Ok(text) if template.executable => Content::Script(text),
            Ok(text) => Content::Text(text),
            Err(other) => Content::Bytes(other.into_bytes()),
        };
        let path = &template.output;
        if graph.files.insert(path.value.clone(), content).is_some() {
            let error = path.error(format!("offconf writes `{}` itself", path.value));
            problems.add(error.help("choose another name"));
        }
    }
    problems.or(())
}

fn headers<'a>(context: Context<'a>, only_early: bool) -> impl Iterator<Item = &'a Text> {
    let generators = context.manifest.generators.iter().zip(&context.manifest.wiring.is_early);
    let chosen = generators.filter(move |(_, is_early)| **is_early || !only_early);
    chosen.flat_map(|(generator, _)| &generator.outputs).filter(|path| is_header(path.as_str()))
}

fn step(context: Context, generator: &Generator, programs: &HashMap<&str, String>) -> Result<Step> {
    let build = context.build;
    let mut step = Step {
        action: "Generating",
        inputs: generator.inputs.iter().map(|file| input(context, file)).collect(),
        depends: outputs(&generator.needs),
        outputs: generator.outputs.iter().map(|path| path.value.clone()).collect(),
        depfile: generator.depfile.as_ref().map(|path| path.value.clone()),
        ..Step::default()
    };
    let mut run = Command::default();
    if let Some(name) = &generator.program {
        let found = context.facts.dependencies.get(name.as_str()).and_then(|d| d.path.as_ref());
        run = match (programs.get(name.as_str()), found) {
            (Some(file), _) => {
                step.depends.push(file.clone());
                Command::new([build.join(file)])
            }
            (None, Some(path)) => {
                step.tools.push(path.to_string());
                Command::new([path])
            }
            (None, None) => {
                let error = name.error(format!("there is no program `{}` to run", name.value));
                return Err(error
                    .help("it is switched off, or was not found, or is a library")
                    .help(
                        "give the generator the same `when`, or one such as `dependencies.NAME`",
                    ));
            }
        };
    }
    step.depends.extend(generator.script.iter().map(|script| input(context, script)));
    run = run.args(generator.script.iter().map(Text::path)).args(&generator.args);
    run.stdout = generator.stdout.as_ref().map(|path| build.join(path).into());

    let copies = format!(".offconf/before/{}", generator.name.value);
    let keep = |when| Command::new(["sh", KEEP_PATH, when, &copies]).args(&step.outputs);
    let enter = |folder: &str| Command::new(["cd", folder]);
    // Ninja makes the folders of the outputs, and no others.
    let depfile_folder = generator.depfile.as_ref().and_then(|p| p.value.rsplit_once('/'));
    let folders = relative(context, &generator.folder).into_iter();
    let folders: Vec<&str> = folders.chain(depfile_folder.map(|(folder, _)| folder)).collect();
    let mut commands =
        Vec::from_iter((!folders.is_empty()).then(|| Command::new(["mkdir", "-p"]).args(folders)));
    commands.extend([keep("before"), enter(&generator.folder), run]);
    commands.extend([enter(build.as_str()), keep("after")]);
    Ok(Step { commands, ..step })
}
