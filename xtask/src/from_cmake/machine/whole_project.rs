//! `try_compile` of a whole project, which another run of this program configures.

use camino::Utf8Path;
use offconf_cmake::project::toolchain::machine::{Outcome, ProjectTrial};
use offconf_cmake::{Error, Result, cache_file};
use offconf_probes::Host;

use super::trials::PATIENCE;
use super::{command, no_answer};

/// As in CMake, a project that does not build is an answer, and one that cannot be configured is an
/// error. Its cache and its build stay for the next trial in that folder.
pub fn build(host: &Host, program: &Utf8Path, project: &ProjectTrial) -> Result<Outcome> {
    let ProjectTrial { source_dir, binary_dir, target, definitions, environment } = project;
    let run = |words: Vec<String>| {
        let ended = host.run(&command(host, &words, environment).timeout(PATIENCE));
        ended.map(|it| (it.succeeded(), it.stdout + &it.stderr)).map_err(no_answer)
    };
    let words =
        [program.as_str(), "configure", "--from", "cmake", "-S", source_dir, "-B", binary_dir];
    let mut configure = words.map(String::from).to_vec();
    configure.extend(is_of_another(project).then(|| "--fresh".to_owned()));
    configure.extend(definitions.iter().map(|definition| format!("-D{definition}")));
    let (is_configured, said) = run(configure)?;
    if !is_configured {
        return Err(Error::new(format!(
            "the project in {source_dir} cannot be configured:\n{said}"
        )));
    }
    let words = ["ninja", "-v", "-C", binary_dir].into_iter().chain(target.as_deref());
    let (succeeded, output) = run(words.map(String::from).collect())?;
    Ok(Outcome { succeeded, output, ..Outcome::default() })
}

/// Whether its build directory was last used for other sources.
fn is_of_another(project: &ProjectTrial) -> bool {
    let cache = std::fs::read(Utf8Path::new(&project.binary_dir).join(cache_file::NAME));
    let cache = cache.unwrap_or_default();
    let mut lines = cache_file::parse(&cache).flatten();
    lines.any(|it| it.name == "CMAKE_HOME_DIRECTORY" && it.value != project.source_dir.as_str())
}
