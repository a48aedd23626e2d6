//! How each pipeline of a list ended, worked out from the one exit code that a shell reports.

use crate::syntax::shell::{Join, Step};

/// Commands that all but never fail, so that a failure of their list is not theirs.
const SURE: [&str; 12] =
    ["cd", "pushd", "popd", "echo", "printf", "export", "set", "source", ".", "true", "mkdir", "sleep"];

/// What is known of a pipeline before the exit code is looked at.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PriorOutcome {
    None,
    Ran,
    Passed,
    Failed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Exit(i32),
    Unknown,
    NeverRan,
}

pub fn pipelines(steps: &[Step]) -> Vec<&[Step]> {
    steps.chunk_by(|_, next| next.join == Join::Pipe).collect()
}

/// Whether one of the steps is `set` with this short or long option.
pub fn sets(steps: &[Step], letter: Option<char>, name: &str) -> bool {
    let is_it =
        |word: &String| word == name || (word.starts_with('-') && letter.is_some_and(|letter| word.contains(letter)));
    steps.iter().any(|step| step.words.first().is_some_and(|word| word == "set") && step.words.iter().any(is_it))
}

pub fn endings(steps: &[Step], signs: &[PriorOutcome], exit: Option<i32>, output: &str) -> Vec<Ending> {
    let pipelines = pipelines(steps);
    let joins: Vec<Join> = pipelines.iter().map(|pipeline| pipeline[0].join).collect();
    let is_sure = |index: usize| {
        let Step { words, inner, .. } = &pipelines[index][0];
        words.first().map_or(inner.is_empty(), |word| SURE.contains(&&**word))
    };
    let stops_on_error = sets(steps, Some('e'), "errexit");
    let ending = |index: usize| {
        // The pipelines around this one that `&&` joins.
        let start = (0..=index).rev().find(|index| joins[*index] != Join::And).unwrap_or(0);
        let end = (index + 1..joins.len()).find(|index| joins[*index] != Join::And).unwrap_or(joins.len());
        let others = || (start..end).filter(|other| *other != index);
        let after = pipelines.get(end).map(|pipeline| &pipeline[0]);
        let gives_up = |step: &Step| {
            step.join == Join::Or
                && step.words.first().is_some_and(|word| word == "exit")
                && step.words.last().is_some_and(|code| code != "0")
        };
        let decides = after
            .is_none_or(|after| gives_up(after) || (stops_on_error && after.join == Join::Then && end == index + 1));
        let told = after.and_then(|after| told_by_echo(after, output));
        let is_alternative = joins[index] == Join::Or;
        match told.or(exit.filter(|code| decides && (*code == 0 || after.is_none()))) {
            _ if pipelines[index][0].in_background => Ending::Unknown,
            Some(0) if !is_alternative => Ending::Exit(0),
            _ if signs[start..index].contains(&PriorOutcome::Failed) => Ending::NeverRan,
            _ if signs[index] != PriorOutcome::Failed
                && signs[index + 1..end].iter().any(|sign| *sign != PriorOutcome::None) =>
            {
                Ending::Exit(0)
            }
            Some(code) if code != 0 && others().all(|other| is_sure(other) || signs[other] == PriorOutcome::Passed) => {
                Ending::Exit(code)
            }
            _ if (index + 1..end).any(|later| is_echoed(&pipelines[later][0], output)) => Ending::Exit(0),
            _ => Ending::Unknown,
        }
    };
    (0..pipelines.len()).map(ending).collect()
}

/// The place of the list's only `cd`, if the shell refused it: `bash: cd: web: No such file or directory`.
pub fn refused_cd(pipelines: &[&[Step]], output: &str) -> Option<usize> {
    let is_refusal = |line: &str| {
        let said = line.split_once("cd:").map(|(_, said)| said.to_lowercase());
        said.is_some_and(|said| said.contains("can't cd") || said.contains("no such file"))
    };
    let mut places = (0..pipelines.len()).filter(|at| pipelines[*at][0].words.first().is_some_and(|word| word == "cd"));
    places.next().filter(|_| places.next().is_none() && output.lines().any(is_refusal))
}

/// The status that `; echo "exit=$?"` printed, or that `|| echo FAILED` gave away.
fn told_by_echo(step: &Step, output: &str) -> Option<i32> {
    match step.join {
        Join::Or => is_echoed(step, output).then_some(1),
        _ => printed(step, "$?", output),
    }
}

/// The number that an `echo` printed in place of `variable`.
pub fn printed(step: &Step, variable: &str, output: &str) -> Option<i32> {
    let text = echoed(step)?;
    let (before, after) = text.split_once(variable)?;
    let mut numbers =
        output.lines().filter_map(|line| line.trim().strip_prefix(before)?.strip_suffix(after)?.parse().ok());
    let first = numbers.next()?;
    numbers.all(|other| other == first).then_some(first)
}

fn is_echoed(step: &Step, output: &str) -> bool {
    echoed(step).is_some_and(|text| !text.is_empty() && output.lines().any(|line| line.trim() == text))
}

/// The text of an `echo` or a plain `printf`.
pub fn echoed(step: &Step) -> Option<String> {
    let (name, words) = step.words.split_first()?;
    let words: Vec<&str> = words.iter().map(String::as_str).skip_while(|word| matches!(*word, "-e" | "-n")).collect();
    matches!(&**name, "echo" | "printf").then(|| words.join(" ").replace("\\n", "\n").trim().to_owned())
}
