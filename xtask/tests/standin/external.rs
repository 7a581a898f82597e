//! ExternalProject, with no CMake on PATH to lend its module.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use crate::support::Sandbox;
use crate::{real_cmake, standing_in};

const START: &str =
    "cmake_minimum_required(VERSION 3.25)\nproject(outer C)\ninclude(ExternalProject)\n";

fn with_dependency(lists: &str) -> Sandbox {
    let mut sandbox = standing_in(&[
        ("CMakeLists.txt", &format!("{START}{lists}")),
        (
            "main.c",
            "#include <stdio.h>\nconst char *word(void);\nint main(void) { puts(word()); }\n",
        ),
        (
            "dep/CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.20)\nproject(dep C)\nadd_library(dep dep.c)\n\
             message(STATUS \"seen: ${LIST} ${KEPT}\")\ninstall(TARGETS dep DESTINATION lib)\n",
        ),
        ("dep/dep.c", "const char *word(void) { return \"first\"; }\n"),
    ]);
    for who in ["AUTHOR", "COMMITTER"] {
        sandbox.set(&format!("GIT_{who}_NAME"), "Tester");
        sandbox.set(&format!("GIT_{who}_EMAIL"), "tester@example.org");
    }
    sandbox
}

const USER: &str = "
    ExternalProject_Get_Property(dep install_dir)
    add_executable(app main.c)
    add_dependencies(app dep)
    target_link_libraries(app ${install_dir}/lib/libdep.a)";

/// Serves one file on the loopback interface until the test ends, and gives its port.
fn serve(body: Vec<u8>) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .count();
            let head = format!(
                "HTTP/1.1 200 OK\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
                body.len()
            );
            let _ = stream.write_all(&[head.as_bytes(), &body].concat());
        }
    });
    port
}

#[test]
fn an_archive_is_downloaded_patched_built_and_linked() {
    let sandbox = with_dependency(&format!(
        "ExternalProject_Add(dep URL ${{URL}} URL_HASH SHA256=${{HASH}} LIST_SEPARATOR |
           PATCH_COMMAND sed -i s/first/first-${{PATCH}}/ dep.c
           CMAKE_ARGS -DCMAKE_INSTALL_PREFIX=<INSTALL_DIR> -DLIST=a|b CMAKE_CACHE_ARGS -DKEPT:STRING=$<1:x> y
           INSTALL_BYPRODUCTS <INSTALL_DIR>/lib/libdep.a){USER}"
    ));
    let hash = sandbox.sh("tar czf dep.tgz dep; sha256sum dep.tgz | cut -c-64").ok().stdout;
    let port = serve(std::fs::read(sandbox.path("dep.tgz")).unwrap());
    sandbox
        .sh(&format!(
            "cmake -B b -DURL=http://127.0.0.1:{port}/dep.tgz -DPATCH=a -DHASH={}",
            "0".repeat(64)
        ))
        .ok();
    sandbox.sh("cmake --build b").exits(1).says("expects 0000");
    sandbox
        .sh(&format!("cmake b -DHASH={hash} cmake --build b; b/app"))
        .ok()
        .says("seen: a;b x;y")
        .says("first-a\n");
    assert!(sandbox.has("b/dep-prefix/src/dep-build/.offconf"));
    sandbox.sh("cmake --build b").ok().never_says("Performing");
    // Another patch starts from fresh sources.
    sandbox.sh("cmake b -DPATCH=b; cmake --build b; b/app").ok().says("first-b\n");
}

#[test]
fn a_clone_follows_its_branch_unless_it_is_disconnected() {
    let sandbox = with_dependency(&format!(
        "ExternalProject_Add(dep GIT_REPOSITORY ${{PROJECT_SOURCE_DIR}}/dep GIT_TAG main BUILD_IN_SOURCE ON
           UPDATE_DISCONNECTED ${{OFFLINE}} CMAKE_ARGS -DCMAKE_INSTALL_PREFIX=<INSTALL_DIR>
           BUILD_COMMAND $(MAKE) INSTALL_BYPRODUCTS <INSTALL_DIR>/lib/libdep.a STEP_TARGETS update){USER}"
    ));
    sandbox.sh("cd dep; git init -qb main; git add .; git commit -qm First").ok();
    let build =
        |flags: &str| sandbox.sh(&format!("cmake -B b {flags}; cmake --build b; b/app")).ok();
    build("-DOFFLINE=ON").says("first\n");
    sandbox.sh("cd dep; sed -i s/first/second/ dep.c; git commit -qam Second").ok();
    build("").says("first\n").never_says("Performing");
    build("-DOFFLINE=OFF").says("second\n");
}

#[test]
fn steps_run_in_cmakes_order_and_folders() {
    let lists = r#"
        set(say sh ${PROJECT_SOURCE_DIR}/say)
        set_property(DIRECTORY PROPERTY EP_BASE base)
        ExternalProject_Add(one DOWNLOAD_COMMAND ${say} download CONFIGURE_COMMAND "" PATCH_COMMAND ${say} patch
          BUILD_COMMAND ${say} build <BINARY_DIR> COMMAND ${say} again $<1:x> BUILD_ENVIRONMENT_MODIFICATION V=set:1
          INSTALL_COMMAND ${say} install <INSTALL_DIR> TEST_COMMAND ${say} test TEST_BEFORE_INSTALL ON LOG_INSTALL ON)
        ExternalProject_Add_Step(one between COMMAND ${say} between <TMP_DIR> COMMAND ${say} more
          DEPENDEES patch DEPENDERS configure WORKING_DIRECTORY <SOURCE_DIR>)
        ExternalProject_Add_Step(one extra COMMAND ${say} extra DEPENDEES build EXCLUDE_FROM_MAIN ON ALWAYS ON)
        ExternalProject_Add_StepTargets(one extra)
        ExternalProject_Add(two DEPENDS one PREFIX p SOURCE_DIR ${PROJECT_SOURCE_DIR}/dep BUILD_ALWAYS ON
          CONFIGURE_COMMAND ${say} configure two BUILD_COMMAND ${say} build two INSTALL_COMMAND "")
        ExternalProject_Get_Property(two STAMP_DIR binary_dir)
        file(APPEND ${PROJECT_SOURCE_DIR}/log "${STAMP_DIR} ${binary_dir}\n")"#;
    let sandbox = with_dependency(lists);
    sandbox.write("say", "echo \"$* in $PWD with $V\" | tee -a \"$HOME/log\"");
    let [ours, theirs] = ["cmake".into(), real_cmake()].map(|cmake| {
        let build = format!("{cmake} --build b");
        sandbox
            .sh(&format!(
                "rm -rf b log; {cmake} -B b -GNinja; {build}; {build}; {build} -t one-extra"
            ))
            .ok();
        sandbox.read("log") + &sandbox.read("b/base/Stamp/one/one-install-out.log")
    });
    assert_eq!(ours, theirs);
    assert_eq!(ours.matches("build two").count(), 2, "{ours}");
}

#[test]
fn mistakes_are_refused_and_files_are_kept() {
    let sandbox = with_dependency("");
    for (call, message) in [
        ("ExternalProject_Add(x)", "nothing to download"),
        ("ExternalProject_Add(x SVN_REPOSITORY y)", "does not support SVN_REPOSITORY"),
        ("ExternalProject_Add(x URL dep SOURCE_DIR ${PROJECT_SOURCE_DIR})", "holds the project"),
        ("ExternalProject_Add_Step(x y)", "has named `x`"),
    ] {
        sandbox.write("CMakeLists.txt", format!("{START}{call}"));
        sandbox.sh("cmake -B b").exits(1).says(message);
    }
    let call = "ExternalProject_Add(x URL ${PROJECT_SOURCE_DIR}/dep SOURCE_DIR ${PROJECT_SOURCE_DIR}/mine
        CONFIGURE_COMMAND sh -c \"echo it broke && false\" LOG_CONFIGURE ON LOG_OUTPUT_ON_FAILURE ON)";
    sandbox.write("CMakeLists.txt", format!("{START}{call}"));
    sandbox.write("mine/work.txt", "mine");
    sandbox.sh("cmake -B b; cmake --build b").exits(1).says("\nit broke");
    assert_eq!(sandbox.read("mine.old1/work.txt"), "mine");
}
