//! Commands, generator expressions, policies and modules.

use super::Support::{Different, Implemented, NoEffect, Refused};
use super::{OF_CPACK, OF_REFUSED, OTHER_GENERATORS, OTHER_SYSTEMS, Table};

#[rustfmt::skip]
pub const COMMANDS: Table = Table(&[
    (Implemented, "add_compile_definitions add_compile_options add_custom_command add_custom_target
        add_definitions add_dependencies add_executable add_library add_link_options
        add_subdirectory add_test aux_source_directory block break build_command cmake_diagnostic
        cmake_file_api cmake_host_system_information cmake_language cmake_minimum_required
        cmake_parse_arguments cmake_path cmake_pkg_config cmake_policy configure_file continue
        create_test_sourcelist define_property discover_tests else elseif enable_language
        enable_testing endblock endforeach endfunction endif endmacro endwhile exec_program
        execute_process export file find_file find_library find_package find_path find_program
        foreach function get_cmake_property get_directory_property get_filename_component
        get_property get_source_file_property get_target_property get_test_property if include
        include_directories include_guard install install_files install_programs install_targets
        link_directories link_libraries list load_cache macro make_directory mark_as_advanced math
        message option project remove remove_definitions return separate_arguments set
        set_directory_properties set_property set_source_files_properties set_target_properties
        set_tests_properties site_name string subdirs target_compile_definitions
        target_compile_features target_compile_options target_include_directories
        target_link_directories target_link_libraries target_link_options
        target_precompile_headers target_sources try_compile try_run unset variable_watch while
        write_file"),
    (OTHER_GENERATORS, "include_external_msproject include_regular_expression source_group"),
    (Refused("offconf does not have them."),
        "add_custom_rule cmake_instrumentation fltk_wrap_ui qt_wrap_cpp qt_wrap_ui"),
    (Refused("They are for CTest's dashboard scripts, which offconf does not run."), "ctest_*"),
    (Refused("CMake 4 refuses them too."), "build_name export_library_dependencies load_command
        output_required_files subdir_depends use_mangled_mesa utility_source variable_requires"),
]);

#[rustfmt::skip]
pub const EXPRESSIONS: Table = Table(&[
    (Refused("Linux builds have no such files, and CMake refuses them too."),
        "TARGET_BUNDLE_* TARGET_PDB_*"),
    (Refused("offconf has no custom rules."), "RULE_PROPERTY"),
    (Implemented, "condition _0 _1 AND ANGLE-R ARGS BOOL BUILD_INTERFACE BUILD_LOCAL_INTERFACE COMMA
        COMMAND_CONFIG COMPILE_FEATURES COMPILE_LANGUAGE COMPILE_LANG_AND_ID COMPILE_ONLY CONFIG
        CONFIGURATION DEVICE_LINK DIRECTORY_PROPERTY EQUAL FILE_SET_EXISTS FILE_SET_PROPERTY FILTER
        GENEX_EVAL GLOBAL_PROPERTY HOST_LINK IF INSTALL_INTERFACE INSTALL_PREFIX IN_LIST JOIN
        LINK_GROUP LINK_LANGUAGE LINK_LANG_AND_ID LINK_LIBRARY LINK_ONLY LIST LOWER_CASE
        MAKE_C_IDENTIFIER NOT OR OUTPUT_CONFIG PATH PATH_EQUAL PLATFORM_ID QUOTE REMOVE_DUPLICATES
        SEMICOLON SHELL_PATH SOURCE_EXISTS SOURCE_PROPERTY STREQUAL STRGREATER STRGREATER_EQUAL
        STRING STRLESS STRLESS_EQUAL TARGET_EXISTS TARGET_FILE* TARGET_GENEX_EVAL
        TARGET_IMPORT_FILE* TARGET_INTERMEDIATE_DIR TARGET_LINKER_* TARGET_NAME
        TARGET_NAME_IF_EXISTS TARGET_OBJECTS TARGET_POLICY TARGET_PROPERTY TARGET_RUNTIME_DLLS
        TARGET_RUNTIME_DLL_DIRS TARGET_SONAME_* UPPER_CASE VERSION_EQUAL VERSION_GREATER
        VERSION_GREATER_EQUAL VERSION_LESS VERSION_LESS_EQUAL *_COMPILER_FRONTEND_VARIANT
        *_COMPILER_ID *_COMPILER_LINKER_FRONTEND_VARIANT *_COMPILER_LINKER_ID *_COMPILER_VERSION"),
]);

#[rustfmt::skip]
pub const POLICIES: Table = Table(&[
    (Refused("Their old behaviour is refused, as in CMake 4."), "CMP000* CMP001* CMP002* CMP003*
        CMP004* CMP005* CMP0060 CMP0061 CMP0062 CMP0063 CMP0064 CMP0065"),
    (Implemented, "CMP0066 CMP0067 CMP0069 CMP0070 CMP0073 CMP0074 CMP0075 CMP0076 CMP0077 CMP0079
        CMP0081 CMP0082 CMP0083 CMP0084 CMP0085 CMP0087 CMP0090 CMP0094 CMP0095 CMP0096 CMP0097 CMP0099
        CMP0101 CMP0102 CMP0103 CMP0104 CMP0105 CMP0106 CMP0107 CMP0108 CMP0109 CMP0110 CMP0111
        CMP0112 CMP0115 CMP0116 CMP0119 CMP0120 CMP0121 CMP0124 CMP0125 CMP0126 CMP0127 CMP0128
        CMP0130 CMP0131 CMP0132 CMP0135 CMP0137 CMP0139 CMP0140 CMP0144 CMP0145 CMP0146
        CMP0148 CMP0150 CMP0152 CMP0153 CMP0156 CMP0158 CMP0159 CMP0160 CMP0163 CMP0164 CMP0165
        CMP0166 CMP0167 CMP0169 CMP0170 CMP0171 CMP0173 CMP0174 CMP0175 CMP0178 CMP0179 CMP0180
        CMP0181 CMP0186 CMP0188 CMP0189 CMP0191 CMP0192 CMP0193 CMP0196 CMP0198 CMP0199 CMP0200
        CMP0205 CMP0209 CMP0210 CMP0212 CMP0217 CMP0218 CMP0219 CMP0220 CMP0221 CMP0222 CMP0223
        CMP0224"),
    (NoEffect("Only modules that run from an installed CMake read them, and those follow them."),
        "CMP0072 CMP0078 CMP0080 CMP0086 CMP0088 CMP0093 CMP0098 CMP0114 CMP0122 CMP0183
        CMP0185 CMP0190 CMP0201 CMP0225"),
    (OTHER_SYSTEMS, "CMP0068 CMP0089 CMP0091 CMP0092 CMP0117 CMP0123 CMP0129 CMP0134 CMP0136 CMP0141
        CMP0176 CMP0182 CMP0184 CMP0194 CMP0197 CMP0202 CMP0203 CMP0204 CMP0207 CMP0213"),
    (OTHER_GENERATORS, "CMP0113 CMP0142 CMP0143 CMP0147 CMP0149 CMP0162"),
    (OF_CPACK, "CMP0133 CMP0161 CMP0172 CMP0206"),
    (OF_REFUSED, "CMP0071 CMP0100 CMP0151 CMP0157 CMP0195 CMP0211 CMP0214 CMP0215 CMP0216 CMP0226"),
    (NoEffect("Both settings give the same files."), "CMP0154 CMP0168 CMP0177 CMP0187"),
    (Different("What either setting accepts is accepted."), "CMP0118 CMP0208"),
    (Different("`check_ipo_supported` always tries the project's own flags."), "CMP0138"),
    (Different("Sources are never scanned for C++ modules, so their commands lack the flags for that. \
        Where nothing asks for modules, an `import` is an error of the compiler's."), "CMP0155"),
]);

/// Those that are not our own run from an installed CMake.
#[rustfmt::skip]
pub const MODULES: Table = Table(&[
    (Refused("They are pages of the manual, and no files, so CMake refuses them too."), "CPackArchive
        CPackBundle CPackCygwin CPackDMG CPackDeb CPackFreeBSD CPackNSIS CPackNuGet CPackProductBuild
        CPackRPM CPackWIX UseJavaClassFilelist UseJavaSymlinks"),
    (Different("Packages are made by an installed `cpack`. With none, the summary says that none are."),
        "CPack CPackComponent"),
    (Implemented, "*"),
]);
