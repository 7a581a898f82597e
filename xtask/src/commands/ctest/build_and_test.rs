//! `ctest --build-and-test`: configures a project, builds it, and runs one command there.

use std::ffi::OsString;
use std::process::ExitCode;
use std::time::Instant;

use camino::Utf8PathBuf;

use crate::configure;
use crate::error::{Error, Result};
use crate::runner::plain::{self, Ending, Job, Test};
use crate::runner::report::show;

#[derive(Default)]
struct Request {
    source: Utf8PathBuf,
    build: Utf8PathBuf,
    /// The arguments for configuring.
    options: Vec<String>,
    configures: usize,
    targets: Vec<String>,
    cleans: bool,
    run_dir: Option<String>,
    exe_dir: Option<String>,
    command: Vec<String>,
    /// Seconds for all steps together.
    timeout: Option<f64>,
}

pub fn run(words: &[OsString]) -> Result<ExitCode> {
    let request = Request::parse(words)?;
    let Request { source, build, .. } = &request;
    std::fs::create_dir_all(build).map_err(|error| Error::io("create", build, error))?;
    let (started, cmake) = (Instant::now(), [configure::program()?.into_string(), "cmake".into()]);
    let step = |title: &str, words: Vec<String>, folder: &Utf8PathBuf| {
        show(&format!("======== {title} ========\n"));
        let left = request.timeout.map(|limit| (limit - started.elapsed().as_secs_f64()).max(1e-6));
        let mut job = Job::new(words, folder.clone(), left);
        job.echo = Some(String::new());
        match job.run().ending {
            Ending::Exited(0) => Ok(()),
            other => Err(Error::new(format!("{title} failed: {other}"))),
        }
    };
    for _ in 0..request.configures {
        let folders = ["-S", source.as_str(), "-B", build.as_str()].map(String::from);
        step("Configuring", [&cmake[..], &folders, &request.options].concat(), build)?;
    }
    for target in &request.targets {
        let mut words =
            [&cmake[..], &["--build", ".", "--target", target].map(String::from)].concat();
        words.extend(request.cleans.then(|| "--clean-first".to_owned()));
        step("Building", words, build)?;
    }
    if request.command.is_empty() {
        return Ok(ExitCode::SUCCESS);
    }
    let within = |folder: &Option<String>| build.join(folder.as_deref().unwrap_or_default());
    let mut test = Test::new(String::new(), request.command.clone(), build.clone());
    test.folder = within(&request.exe_dir);
    let Some(program) = plain::locate(&test) else {
        return Err(Error::new(format!("the test command {} was not found", test.command[0])));
    };
    test.command[0] = program.into_string();
    step("The test command", test.command, &within(&request.run_dir))?;
    Ok(ExitCode::SUCCESS)
}

impl Request {
    fn parse(words: &[OsString]) -> Result<Request> {
        let mut words = words.iter().map(|word| word.to_string_lossy().into_owned()).peekable();
        let mut request = Request { configures: 1, cleans: true, ..Request::default() };
        let absolute =
            |path: String| camino::absolute_utf8(&path).map_err(|it| Error::io("find", path, it));
        while let Some(flag) = words.next() {
            let mut value =
                || words.next().ok_or_else(|| Error::usage(format!("{flag} needs a value")));
            match flag.as_str() {
                "--build-and-test" => {
                    (request.source, request.build) = (absolute(value()?)?, absolute(value()?)?)
                }
                "--build-generator" => request.options.extend(["-G".to_owned(), value()?]),
                "--build-makeprogram" => {
                    request.add_option("-DCMAKE_MAKE_PROGRAM:FILEPATH=", value()?)
                }
                "-C" | "--build-config" => {
                    request.add_option("-DCMAKE_BUILD_TYPE:STRING=", value()?)
                }
                "--build-generator-platform" => request.add_option("-A", value()?),
                "--build-generator-toolset" => request.add_option("-T", value()?),
                "--build-target" => request.targets.push(value()?),
                "--build-run-dir" => request.run_dir = Some(value()?),
                "--build-exe-dir" => request.exe_dir = Some(value()?),
                "--build-nocmake" => request.configures = 0,
                "--build-two-config" => request.configures *= 2,
                "--build-noclean" => request.cleans = false,
                "--test-timeout" => request.timeout = value()?.parse().ok().filter(|it| *it > 0.0),
                // Ninja has no use for these, and all output is shown anyway.
                "--build-project" | "--build-config-sample" | "--timeout" => _ = value()?,
                "--force-new-ctest-process"
                | "--output-on-failure"
                | "-V"
                | "-VV"
                | "--verbose"
                | "--extra-verbose" => {}
                "--build-options" => {
                    let options = std::iter::from_fn(|| {
                        words.next_if(|word| word != "--test-command" && word != "--build-target")
                    });
                    request.options.extend(options.filter(|option| !option.is_empty()));
                }
                "--test-command" => request.command.extend(&mut words),
                _ => return Err(Error::usage(format!("--build-and-test does not take {flag}"))),
            }
        }
        if request.targets.is_empty() {
            request.targets.push("all".to_owned());
        }
        Ok(request)
    }

    fn add_option(&mut self, start: &str, value: String) {
        self.options.extend((!value.is_empty()).then(|| format!("{start}{value}")));
    }
}
