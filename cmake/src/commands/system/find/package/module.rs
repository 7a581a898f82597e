//! Module mode: a `Find<Name>.cmake` of the project's, of ours, or of an installed CMake.

use super::log::Log;
use super::request::Request;
use crate::commands::language::needs_cmake;
use crate::{Interpreter, PolicyState, Result, Value, list};

/// The packages that CMake has a module for.
const IN_CMAKE: &str = "\
    ALSA ASPELL AVIFile Armadillo BISON BLAS BZip2 Backtrace Boost Bullet CABLE CUDA \
    CUDAToolkit CURL CVS Coin3D Cups Curses CxxTest Cygwin DCMTK Dart DevIL Doxygen EXPAT \
    EnvModules FLEX FLTK FLTK2 Fontconfig Freetype GCCXML GDAL GIF GLEW GLU GLUT GSL GTK GTK2 \
    GTest Gettext Git GnuTLS Gnuplot HDF5 HSPELL HTMLHelp Hg ICU Ice Iconv Icotool ImageMagick \
    Intl JNI JPEG Jasper Java KDE3 KDE4 LAPACK LATEX LTTngUST LibArchive LibLZMA LibXml2 \
    LibXslt Libinput Lua Lua50 Lua51 MFC MPEG MPEG2 MPI Matlab Motif Msys ODBC OpenACC OpenAL \
    OpenCL OpenGL OpenMP OpenSP OpenSSL OpenSceneGraph OpenThreads PHP4 PNG Patch Perl PerlLibs \
    PhysFS Pike PkgConfig PostgreSQL Producer Protobuf Python Python2 Python3 PythonInterp \
    PythonLibs Qt Qt3 Qt4 QuickTime RTI Ruby SDL SDL_gfx SDL_image SDL_mixer SDL_net SDL_sound \
    SDL_ttf SQLite3 SWIG SelfPackers Squish Subversion TCL TIFF TclStub Tclsh Threads \
    UnixCommands Vulkan Wget Wish X11 XCTest XMLRPC XalanC XercesC ZLIB osg osgAnimation osgDB \
    osgFX osgGA osgIntrospection osgManipulator osgParticle osgPresentation osgProducer osgQt \
    osgShadow osgSim osgTerrain osgText osgUtil osgViewer osgVolume osgWidget osg_functions \
    wxWidgets wxWindows";

/// The modules that a policy takes away.
const REMOVED: [(&str, u16); 8] = [
    ("Qt", 84),
    ("Dart", 145),
    ("CUDA", 146),
    ("PythonInterp", 148),
    ("PythonLibs", 148),
    ("Boost", 167),
    ("GCCXML", 188),
    ("CABLE", 191),
];

/// Runs the package's module, and says whether it has one.
pub fn load(cx: &mut Interpreter, request: &Request, log: &mut Log) -> Result<bool> {
    let name = &request.name;
    let file = format!("Find{name}.cmake");
    let found = cx.find_module(file.as_bytes());
    if log.is_on() {
        explain(cx, &file, found.as_ref(), log);
    }
    let is_projects = found.is_some() && found != cx.installed_module(file.as_bytes());
    let own = cx.hooks.module.and_then(|module| module(format!("Find{name}").as_bytes()));
    if !is_projects && let Some(&(_, policy)) = REMOVED.iter().find(|(removed, _)| name == removed)
    {
        match cx.policy(policy) {
            PolicyState::New => return Ok(false),
            PolicyState::Warn => cx.warn_policy(policy, "", "")?,
            PolicyState::Old => {}
        }
    }
    let marker = cx.symbol(request.variable("FIND_MODULE"));
    let before = cx.get_normal(marker).cloned();
    cx.set(marker, true);
    let loaded = match (found, own) {
        (_, Some(own)) if !is_projects => cx.isolated(request.isolation(), own).map(|()| true),
        (Some(path), _) => cx.include_file(&path, request.isolation()).map(|()| true),
        _ if IN_CMAKE.split(' ').any(|known| name == known) => {
            Err(needs_cmake(&format!("Find{name}"), &format!("find_package({name})")))
        }
        _ => Ok(false),
    };
    cx.bind(marker, before);
    loaded
}

fn explain(cx: &Interpreter, file: &str, found: Option<&Value>, log: &mut Log) {
    let folders = list::split(&cx.value("CMAKE_MODULE_PATH"));
    let paths = folders.iter().map(|folder| Value::from(format!("{folder}/{file}")));
    let mut tried: Vec<_> = paths.take_while(|path| Some(path) != found).collect();
    let installed = cx.modules_dir.as_ref().map(|folder| Value::from(format!("{folder}/{file}")));
    tried.extend(installed.filter(|path| Some(path) != found));
    if !tried.is_empty() {
        log.list(&format!("find_package considered the following paths for {file}:"), &tried);
    }
    log.verdict(found);
}
