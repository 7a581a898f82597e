//! `file(GLOB)` and `file(GLOB_RECURSE)`. Every glob is watched, whether it asks or not.

use crate::commands::system::keywords::usage;
use crate::commands::system::places::in_source;
use crate::disk::{self, glob};
use crate::{Arg, Category, Interpreter, Result, Value, bail, list, value};

pub fn glob(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    run(cx, args, glob::Options { list_folders: true, ..glob::Options::default() })
}

pub fn glob_recurse(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    run(cx, args, glob::Options { recurse: true, ..glob::Options::default() })
}

/// An option applies to the expressions that follow it.
fn run(cx: &mut Interpreter, args: &[Arg], mut options: glob::Options) -> Result<()> {
    let [variable, args @ ..] = args else {
        return Err(usage("file(GLOB <variable> <expression>...)"));
    };
    let (mut base, mut has_globbed, mut is_watched) = (None, false, false);
    let mut paths: Vec<Value> = Vec::new();
    let mut args = args.iter();
    while let Some(arg) = args.next() {
        match &arg[..] {
            b"LIST_DIRECTORIES" => {
                options.list_folders = match args.next() {
                    Some(word) if value::is_on(word) => true,
                    Some(word) if value::is_off(word) => false,
                    _ => bail!("LIST_DIRECTORIES needs true or false"),
                };
                continue;
            }
            b"FOLLOW_SYMLINKS" if !options.recurse => continue,
            b"FOLLOW_SYMLINKS" => options.follow_links = true,
            b"RELATIVE" => base = args.next().filter(|base| !base.is_empty()),
            b"CONFIGURE_DEPENDS" if cx.is_script() => {
                bail!("CONFIGURE_DEPENDS works only in a project")
            }
            b"CONFIGURE_DEPENDS" => {
                if has_globbed && !is_watched {
                    let text = "CONFIGURE_DEPENDS flag was given after a glob expression was \
                        already evaluated.";
                    cx.diagnose(Category::Author, text)?;
                }
                is_watched = true;
            }
            expression => {
                has_globbed = true;
                paths.extend(find(cx, expression, options)?.into_iter().map(|path| match base {
                    Some(base) if base.starts_with(b"/") => disk::relative(base, &path).into(),
                    Some(_) => Value::EMPTY,
                    None => path.into(),
                }));
                continue;
            }
        }
        if args.len() == 0 {
            bail!("a globbing expression must follow {arg}");
        }
    }
    paths.sort_unstable();
    paths.dedup();
    cx.set(variable, list::join(paths));
    Ok(())
}

fn find(cx: &mut Interpreter, expression: &[u8], options: glob::Options) -> Result<Vec<Vec<u8>>> {
    let found = glob::find(&in_source(cx, expression), options);
    for folder in &found.folders {
        cx.consult(disk::path(folder));
    }
    for cycle in &found.cycles {
        let steps: String = cycle.iter().map(|step| format!("\n{}", step.display())).collect();
        let expression = disk::path(expression).display();
        let text = format!("Cyclic recursion detected while globbing for '{expression}':{steps}");
        cx.diagnose(Category::Author, text)?;
    }
    Ok(found.paths)
}
