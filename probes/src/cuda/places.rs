//! Every place that might hold a toolkit, in the order that they are tried.

use std::cmp::Reverse;

use camino::{Utf8Path, Utf8PathBuf};

use super::Toolkit;
use super::assembler::release_of;
use super::layout::{Inspector, starts_with_digit};
use crate::compiler::names;
use crate::host::Command;
use crate::libraries::{System, under};
use crate::{Candidate, Error, Host, Origin, Result, Target, Verdict};

/// Variables that name a toolkit, in the order they are tried.
const VARIABLES: &[&str] = &[
    "CUDAToolkit_ROOT",
    "CUDA_HOME",
    "CUDA_PATH",
    "CUDA_ROOT",
    "CUDATOOLKIT_HOME",
    "CUDA_TOOLKIT_ROOT_DIR",
    "NVHPC_CUDA_HOME",
    "EBROOTCUDA",
];

/// The most of a wrapper script that is searched for the program behind it.
const MAX_SCRIPT_BYTES: u64 = 16 << 10;

/// A place, and the toolkit there or why there is none.
pub(super) struct Place {
    pub candidate: Candidate,
    pub toolkit: Verdict<Toolkit>,
    /// The nvcc that led here, if it belongs to no toolkit that can compile.
    pub stray_nvcc: Option<Utf8PathBuf>,
}

impl Place {
    fn of(toolkit: Toolkit, found_by: &Candidate) -> Place {
        Place { candidate: found_by.with(&toolkit.root), toolkit: Ok(toolkit), stray_nvcc: None }
    }

    pub fn can_compile(&self) -> bool {
        self.toolkit.as_ref().is_ok_and(Toolkit::can_compile)
    }
}

/// The environment, then PATH, then the default folders.
pub(super) fn all(inspector: Inspector) -> Result<Vec<Place>> {
    let system = inspector.system;
    let mut places = Vec::new();
    let one_list =
        |a: &Candidate, b: &Candidate| a.origin == b.origin && a.origin.is_own_variable();
    for prefixes in system.user_prefixes(VARIABLES).chunk_by(one_list) {
        if prefixes.len() > 1
            && let Some(toolkit) = inspector.join(prefixes)
        {
            places.push(Place::of(toolkit, &prefixes[0]));
        } else {
            places.extend(look(inspector, prefixes[0].clone()));
        }
    }
    for folder in system.path_folders() {
        let Some(program) =
            ["ptxas", "nvcc"].iter().find_map(|name| system.file(folder.join(name)))
        else {
            // Wheels put nothing in `bin`, so a virtual environment there stands for its packages.
            if system.file(folder.with_file_name("pyvenv.cfg")).is_some() {
                places.extend(look(inspector, Candidate::new(folder, Origin::Path)));
            }
            continue;
        };
        let real = system.resolve(&program);
        if !real.is_some_and(|real| names::is_launcher(real.as_str())) {
            places.extend(around(inspector, &program, program.ends_with("nvcc"))?);
        }
    }
    // Programs come from the build machine, so a cross build looks there as well as in the sysroot.
    let machine = system.host.root().unwrap_or("/".into());
    let sysroot = system.roots().into_iter().filter(|root| *root != machine);
    for root in [machine].into_iter().chain(sysroot) {
        places.extend(defaults(inspector, root));
    }
    Ok(places)
}

/// The root of the toolkit that an nvcc belongs to, seen through links and wrappers.
pub fn root_around(host: &Host, target: &Target, nvcc: &Utf8Path) -> Result<Option<Utf8PathBuf>> {
    let inspector = Inspector { system: System::for_gpus(host, target), flavour: None };
    let best = around(inspector, nvcc, true)?.into_iter().next();
    Ok(best.filter(Place::can_compile).map(|place| place.candidate.path))
}

fn look(inspector: Inspector, candidate: Candidate) -> Vec<Place> {
    match inspector.toolkits_at(&candidate.path) {
        Ok(found) => found.into_iter().map(|it| Place::of(it, &candidate)).collect(),
        Err(reason) => vec![Place { candidate, toolkit: Err(reason), stray_nvcc: None }],
    }
}

/// The toolkit that a program belongs to. An nvcc whose files do not show one is asked, since a
/// site's wrapper may find the real one in any way.
pub(super) fn around(
    inspector: Inspector,
    program: &Utf8Path,
    is_nvcc: bool,
) -> Result<Vec<Place>> {
    let mut places = by_files(inspector, program);
    if !is_nvcc || places.first().is_some_and(Place::can_compile) {
        return Ok(places);
    }
    // It prints its settings before it refuses the input.
    let said = match inspector.system.host.ask(&Command::new(program).args(["-v", "offconf-none"]))
    {
        Err(Error::Start { .. }) => String::new(),
        answer => answer.map(|output| output.stdout + &output.stderr)?,
    };
    if let Some(folder) = said.lines().find_map(|line| line.strip_prefix("#$ _HERE_=")) {
        let asked = look(inspector, Candidate::new(folder.trim(), Origin::Path));
        if asked.first().is_some_and(Place::can_compile) {
            return Ok(asked);
        }
    }
    let release = release_of(inspector.system.host, program)?;
    if let Some(place) = places.first_mut() {
        place.stray_nvcc = Some(program.to_owned());
        if release.is_some() {
            let root = &place.candidate.path;
            let bare =
                || Toolkit { root: root.clone(), parts: vec![root.clone()], ..Toolkit::default() };
            let (nvcc, around) = (Some(program.to_owned()), place.toolkit.clone());
            place.toolkit = Ok(Toolkit {
                version: release,
                version_source: nvcc.clone(),
                nvcc,
                ..around.unwrap_or_else(|_| bare())
            });
        }
    }
    Ok(places)
}

/// Around the program, or around what it links to or wraps.
fn by_files(inspector: Inspector, program: &Utf8Path) -> Vec<Place> {
    let system = inspector.system;
    let real = system.resolve(program);
    let wrapped = real.as_ref().and_then(|real| wrapped_by(inspector, real));
    let mut folders: Vec<_> = [Some(program), real.as_deref(), wrapped.as_deref()]
        .into_iter()
        .filter_map(|program| program?.parent())
        .collect();
    folders.dedup();
    // A link in /usr/bin selects a toolkit elsewhere, whatever else /usr holds.
    if folders.first().is_some_and(|folder| system.is_system_programs(folder)) {
        folders.reverse();
    }
    let looks =
        folders.into_iter().map(|folder| look(inspector, Candidate::new(folder, Origin::Path)));
    let completeness = |places: &Vec<Place>| {
        let (compiles, pieces, _) = places.first()?.toolkit.as_ref().ok()?.merit();
        Some((compiles, pieces))
    };
    looks.min_by_key(|places| Reverse(completeness(places))).unwrap_or_default()
}

/// The nvcc or ptxas that a script names by its full path.
fn wrapped_by(inspector: Inspector, script: &Utf8Path) -> Option<Utf8PathBuf> {
    let system = inspector.system;
    let text = system.text(script, MAX_SCRIPT_BYTES).filter(|text| text.starts_with("#!"))?;
    let words = text.lines().filter_map(shlex::split).flatten().map(Utf8PathBuf::from);
    let mut programs = words.filter(|word| {
        word.is_absolute() && matches!(word.file_name(), Some("nvcc" | "ptxas")) && word != script
    });
    programs.find_map(|program| system.resolve(&program))
}

fn defaults(inspector: Inspector, root: &Utf8Path) -> Vec<Place> {
    let at = |path: &str| vec![under(root, path)];
    let versioned =
        |parent: &str| inspector.entries(&under(root, parent), |n| n.starts_with("cuda-"));
    let platforms =
        inspector.entries(&under(root, "/opt/nvidia/hpc_sdk"), |n| n.starts_with("Linux_"));
    let sdks = platforms.iter().flat_map(|platform| inspector.entries(platform, starts_with_digit));
    let groups = [
        at("/usr/local/cuda"),
        at("/opt/cuda"),
        at("/usr"),
        [versioned("/usr/local"), versioned("/opt")].concat(),
        sdks.collect(),
    ];
    let mut places = Vec::new();
    for group in groups {
        let looks = group
            .into_iter()
            .flat_map(|path| look(inspector, Candidate::new(path, Origin::DefaultFolder)));
        let mut group: Vec<_> = looks.collect();
        group.sort_by_cached_key(|place| Reverse(place.toolkit.as_ref().ok().map(Toolkit::merit)));
        places.extend(group);
    }
    places
}
