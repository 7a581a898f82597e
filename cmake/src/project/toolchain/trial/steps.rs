//! The commands of a trial, from what was generated for its project.

use crate::project::generated::{Generated, Link, Method};
use crate::project::toolchain::machine::{Step, StepKind, Trial};
use crate::{Error, Result};

pub fn add(generated: Generated, trial: &mut Trial) -> Result<()> {
    let link = generated.links.into_iter().next();
    let link = link.ok_or_else(|| Error::new("the trial has no source to compile"))?;
    let mut languages = vec![link.language.clone()];
    for group in generated.compiles {
        languages.push(group.language);
        let is_fortran = group.modules.is_some();
        let kind = if is_fortran { StepKind::CompileFortran } else { StepKind::Compile };
        let preprocess = group.modules.filter(|it| it.preprocess).map(|_| "-cpp".to_owned());
        for source in group.sources {
            let folder = source.object.rsplit_once('/').map(|(folder, _)| folder.to_owned());
            trial.subfolders.extend(folder);
            let mut command = group.command.clone();
            command.extend(preprocess.clone());
            command.extend(["-o".to_owned(), source.object, group.stage.to_owned(), source.path]);
            trial.steps.push(Step { kind, command });
        }
    }
    languages.sort();
    languages.dedup();
    trial.languages = languages;
    let files = generated.files.into_iter().filter(|file| !file.path.starts_with('/'));
    trial.files.extend(files.map(|file| (file.path, file.content)));
    // The only one that makes an object is the device link for clang.
    for step in generated.steps.iter().filter(|step| link.objects.contains(&step.outputs[0])) {
        trial.steps.push(in_shell(&step.command.lines));
    }
    trial.product = link.file.clone();
    add_link(link, &mut trial.steps);
    Ok(())
}

fn add_link(link: Link, steps: &mut Vec<Step>) {
    let Link { file, mut objects, .. } = link;
    let step = |kind, parts: &[&[String]]| Step { kind, command: parts.concat() };
    if let Some(device) = link.device_link {
        let output = ["-o".to_owned(), device.object.clone()];
        let parts = [&device.command[..], &output, &device.inputs, &device.libraries];
        steps.push(step(StepKind::Other, &parts));
        objects.push(device.object);
    }
    steps.push(match link.method {
        Method::Archive { archiver, flags, .. } => {
            step(StepKind::Other, &[&[archiver, "qc".to_owned(), file], &flags, &objects])
        }
        Method::Link { command, libraries, rpath } => {
            let rpath = (!rpath.folders.is_empty())
                .then(|| format!("-Wl,-rpath,{}", rpath.folders.join(":")));
            let output = ["-o".to_owned(), file];
            step(StepKind::Link, &[&command, &objects, &output, rpath.as_slice(), &libraries])
        }
        Method::Rule(lines) => in_shell(&lines),
    });
}

fn in_shell(lines: &[String]) -> Step {
    let command = vec!["/bin/sh".to_owned(), "-c".to_owned(), lines.join(" && ")];
    Step { kind: StepKind::Other, command }
}
