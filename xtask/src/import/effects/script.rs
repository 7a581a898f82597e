//! Commands as words, whether or not a shell stands between.

use crate::project::Command;

/// The words that CMake leaves to the shell.
const OPERATORS: &[&str] =
    &["&&", "||", "|", ";", "<", ">", ">>", "2>", "2>>", "1>", "2>&1", "1>&2"];

pub fn is_operator(word: &str) -> bool {
    OPERATORS.contains(&word)
}

/// Whether the word after this one names a program.
pub fn ends_command(word: &str) -> bool {
    OPERATORS[..4].contains(&word)
}

/// The words of a command, or those of the script that it gives to `sh -c`.
pub fn words(command: &Command) -> Vec<String> {
    let Some((script, parameters)) = script(command) else {
        let redirect = command.stdout.iter().flat_map(|file| [">", file]).map(String::from);
        return command.args.iter().cloned().chain(redirect).collect();
    };
    let filled = |word: String| {
        let number = word.strip_prefix('$').and_then(|it| it.trim_matches(['{', '}']).parse().ok());
        number.and_then(|at: usize| parameters.get(at).cloned()).unwrap_or(word)
    };
    shlex::split(script)
        .unwrap_or_else(|| vec![script.to_owned()])
        .into_iter()
        .map(filled)
        .collect()
}

/// Whether the shell would do more with the script than [`words`] shows.
pub fn has_expansions(command: &Command) -> bool {
    let Some((script, [])) = script(command) else { return false };
    let is_bare =
        |word: &&String| !is_operator(word) && format!(" {script} ").contains(&format!(" {word} "));
    script.replace("\\$", "").replace("\\`", "").contains(['$', '`'])
        || words(command)
            .iter()
            .filter(is_bare)
            .any(|it| it.contains(['*', '?', '<', '>', '|', ';', '&', '(']))
}

fn script(command: &Command) -> Option<(&str, &[String])> {
    match &command.args[..] {
        [shell, flag, script, parameters @ ..] if shell.ends_with("/sh") && flag == "-c" => {
            Some((script, parameters))
        }
        _ => None,
    }
}
