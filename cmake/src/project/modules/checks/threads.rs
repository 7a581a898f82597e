//! `FindThreads`: what a program needs for POSIX threads.

use super::check::{self, Check};
use super::{sources, symbols};
use crate::project::toolchain::call;
use crate::{Arg, Interpreter, Result, Value, bail};

const PROGRAM: &str = "#include <pthread.h>
static void *work(void *data) { return data; }
int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, work, NULL);
  pthread_detach(thread);
  pthread_cancel(thread);
  pthread_join(thread, NULL);
  pthread_atfork(NULL, NULL, NULL);
  pthread_exit(NULL);
  return 0;
}";

pub fn find(cx: &mut Interpreter) -> Result<()> {
    let language = check::plainest_language(cx);
    if !cx.is_on(format!("CMAKE_{language}_COMPILER_LOADED")) {
        bail!("finding Threads needs C or CXX to be enabled");
    }
    // Projects count on getting these with it.
    let brought = match language {
        "C" => ["CheckLibraryExists", "CheckIncludeFile", "CheckCSourceCompiles"],
        _ => ["CheckLibraryExists", "CheckIncludeFileCXX", "CheckCXXSourceCompiles"],
    };
    for module in brought.into_iter().chain(["FindPackageHandleStandardArgs"]) {
        call(cx, "include", [module])?;
    }
    let needed = cx.in_scope(|cx| {
        cx.set("CMAKE_REQUIRED_QUIET", cx.is_on("Threads_FIND_QUIETLY"));
        search(cx, language)
    })?;
    cx.set("Threads_FOUND", if needed.is_some() { "TRUE" } else { "FALSE" });
    if let Some(flag) = needed {
        cx.set("CMAKE_THREAD_LIBS_INIT", flag);
        cx.set("CMAKE_USE_PTHREADS_INIT", "1");
    }
    call(cx, "find_package_handle_standard_args", ["Threads", "DEFAULT_MSG", "Threads_FOUND"])?;
    let Some(flag) = needed.filter(|_| cx.find_target(b"Threads::Threads").is_none()) else {
        return Ok(());
    };
    call(cx, "add_library", ["Threads::Threads", "INTERFACE", "IMPORTED"])?;
    if flag == "-pthread" {
        let options = "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:SHELL:-Xcompiler -pthread>;\
                       $<$<NOT:$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>>:-pthread>";
        check::set_property(cx, "Threads::Threads", "INTERFACE_COMPILE_OPTIONS", options)?;
    }
    check::set_property(cx, "Threads::Threads", "INTERFACE_LINK_LIBRARIES", flag)
}

/// What the linker needs, which is nothing if the C library has threads.
fn search(cx: &mut Interpreter, language: &str) -> Result<Option<&'static str>> {
    let in_libc = Value::from("CMAKE_HAVE_LIBC_PTHREAD");
    let project = check::project(cx, language, PROGRAM)?;
    sources::test(&in_libc, project).run(cx)?;
    if cx.is_on(&in_libc) {
        return Ok(Some(""));
    }
    if cx.is_on("THREADS_PREFER_PTHREAD_FLAG") && takes_flag(cx, language)? {
        return Ok(Some("-pthread"));
    }
    for (flag, variable) in
        [("-lpthreads", "CMAKE_HAVE_PTHREADS_CREATE"), ("-lpthread", "CMAKE_HAVE_PTHREAD_CREATE")]
    {
        symbols::library_exists(cx, &[&flag[2..], "pthread_create", "", variable].map(Arg::from))?;
        if cx.is_on(variable) {
            return Ok(Some(flag));
        }
    }
    Ok(takes_flag(cx, language)?.then_some("-pthread"))
}

fn takes_flag(cx: &mut Interpreter, language: &str) -> Result<bool> {
    let variable = &Value::from("THREADS_HAVE_PTHREAD_ARG");
    let mut project = check::project(cx, language, PROGRAM)?;
    project.libraries = Some(vec!["-pthread".into()]);
    let title = "Check if compiler accepts -pthread".to_owned();
    Check { variable, doc: title.clone(), title, verdicts: ["yes", "no"], project }.run(cx)?;
    Ok(cx.is_on(variable))
}
