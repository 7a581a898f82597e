make(d/input)
set(ENV{GREETING} hello)
file(WRITE both.sh "echo 'out '; echo err >&2; echo more; exit 3")
file(WRITE bare "echo no first line")
file(CHMOD bare PERMISSIONS OWNER_READ OWNER_EXECUTE)
foreach(call missing ./both.sh ./d ./bare "sh;both.sh" "sh;both.sh;OUTPUT_QUIET" "sh;both.sh;ERROR_FILE;e"
    "sh;both.sh;ECHO_OUTPUT_VARIABLE;ERROR_STRIP_TRAILING_WHITESPACE" "sh;both.sh;ERROR_VARIABLE;output"
    "sh;both.sh;ERROR_VARIABLE;output;ERROR_QUIET" "sh;both.sh;COMMAND;tr;a-z;A-Z;COMMAND_ECHO;STDOUT"
    "sh;-c;kill -TERM $$" "sh;-c;kill -HUP $$" "sh;-c;kill -40 $$" "true;WORKING_DIRECTORY;missing"
    "cat;INPUT_FILE;input;WORKING_DIRECTORY;d" "echo;a;OUTPUT_FILE;made;WORKING_DIRECTORY;d"
    "missing;COMMAND;echo;a" "sleep;600;COMMAND;true;TIMEOUT;0.05" "true;TIMEOUT;-1" "true;TIMEOUT;600"
    [[printf;a\0b\r\nc\r ]] "printenv;GREETING" "printenv;GREETING;ENVIRONMENT;GREETING=other"
    "printenv;GREETING;ENVIRONMENT_MODIFICATION;GREETING=path_list_prepend:x;GREETING=cmake_list_append:y"
    "yes;COMMAND;head;-1" "seq;100000;COMMAND;cat;COMMAND;tail;-1")
  set(output old)
  execute_process(OUTPUT_VARIABLE output ERROR_VARIABLE errors RESULT_VARIABLE last RESULTS_VARIABLE all
    COMMAND ${call})
  show(call output errors last all)
endforeach()
execute_process(COMMAND printf "<%s>" "" "a;b" OUTPUT_VARIABLE output)
execute_process(COMMAND sh both.sh)
execute_process(COMMAND sh both.sh OUTPUT_FILE merged ERROR_FILE merged)
file(READ merged merged)
show(output merged)
cmake_policy(SET CMP0153 OLD)
exec_program(echo ARGS "a  b" "'c  d'" RETURN_VALUE code)
exec_program("sh ../both.sh" d OUTPUT_VARIABLE output RETURN_VALUE code)
show(output code)
show_tree(d)
