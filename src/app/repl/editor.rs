//! The line editor: joins rustyline to completion, hints, colours and the history file.

use std::borrow::Cow;
use std::cell::Cell;
use std::io::ErrorKind;
use std::path::PathBuf;

use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::error::ReadlineError;
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::{Hint, Hinter};
use rustyline::history::FileHistory;
use rustyline::{
    Behavior, Cmd, CompletionType, ConditionalEventHandler, Config, Context, Event, EventContext,
    EventHandler, KeyEvent, Movement, RepeatCount,
};

use super::commands::{COMMANDS, Takes};
use super::entry::{Readiness, is_command, progress};
use super::highlight::highlighted;
use super::{assist, commands};
use crate::app::terminal;
use crate::base::diagnostic::for_terminal;
use crate::base::{Diagnostic, Style, diagnostic};
use crate::compiler::syntax::token::{Kind, Token};
use crate::compiler::syntax::tokens;
use crate::runtime::script::Script;

const HISTORY_ENTRIES: usize = 2000;
/// One step of indentation, which is also as wide as the prompt.
const INDENT: &str = "  ";

pub(super) enum Typing {
    Lines(String),
    /// Ctrl-C
    Cancel,
    /// Ctrl-D
    End,
}

pub(super) struct Editor {
    editor: rustyline::Editor<Assistant, FileHistory>,
    history: Option<PathBuf>,
}

fn failed(error: ReadlineError) -> Diagnostic {
    Diagnostic::error(format!("cannot use the terminal: {error}"))
}

fn history_file() -> Option<PathBuf> {
    let named = |name| std::env::var_os(name).map(PathBuf::from).filter(|folder| folder.is_absolute());
    let state = named("XDG_STATE_HOME").or_else(|| named("LOCALAPPDATA"));
    Some(state.or_else(|| Some(std::env::home_dir()?.join(".local/state")))?.join("anim/history"))
}

impl Editor {
    pub fn new(script: &Script) -> Result<Editor, Diagnostic> {
        let config = Config::builder().max_history_size(HISTORY_ENTRIES).map_err(failed)?;
        // With `PreferTerm` the prompt stays on the terminal when the values go to a file.
        let config = config.completion_type(CompletionType::List).behavior(Behavior::PreferTerm);
        let config = config.completion_show_all_if_ambiguous(true).build();
        let mut editor = rustyline::Editor::with_config(config).map_err(failed)?;
        let paths = FilenameCompleter::new();
        editor.set_helper(Some(Assistant { script: script.clone(), paths, is_entered: Cell::new(false) }));
        for key in [KeyEvent::from('\r'), KeyEvent::ctrl('J')] {
            editor.bind_sequence(key, EventHandler::Conditional(Box::new(Enter)));
        }
        editor.bind_sequence(KeyEvent::from('}'), EventHandler::Conditional(Box::new(CloseBlock)));
        #[cfg(unix)]
        {
            crate::app::terminal_modes::remember();
            editor.bind_sequence(KeyEvent::ctrl('Z'), EventHandler::Conditional(Box::new(Suspend)));
        }
        // The REPL is as useful without a history file, so a folder that cannot be written is no error.
        let history = history_file()
            .filter(|file| file.parent().is_some_and(|folder| std::fs::create_dir_all(folder).is_ok()));
        let unreadable = history.as_ref().filter(|file| file.exists() && editor.load_history(file).is_err());
        if let Some(file) = unreadable {
            terminal::note(&format!("`{}` cannot be read; delete it to start a new history", file.display()));
        }
        Ok(Editor { editor, history })
    }

    pub fn read(&mut self, prompt: &str, script: &Script) -> Result<Typing, Diagnostic> {
        self.editor.helper_mut().into_iter().for_each(|helper| helper.script = script.clone());
        let painted = for_terminal(&terminal::message_style().paint("1;36", prompt));
        match self.editor.readline(&(prompt, painted)) {
            Ok(lines) => {
                let is_new = matches!(self.editor.add_history_entry(lines.trim_end()), Ok(true));
                if let Some(file) = self.history.as_ref().filter(|_| is_new) {
                    drop(self.editor.append_history(file));
                }
                // Lines after the first were indented to clear the prompt.
                let is_indented = lines.split('\n').skip(1).all(|line| line.starts_with(INDENT));
                let lines = if is_indented { lines.replace(&format!("\n{INDENT}"), "\n") } else { lines };
                Ok(Typing::Lines(lines))
            }
            Err(ReadlineError::Interrupted) => Ok(Typing::Cancel),
            Err(ReadlineError::Io(error)) if error.kind() == ErrorKind::InvalidData => Ok(Typing::Cancel),
            Err(ReadlineError::Eof) => Ok(Typing::End),
            Err(error) => Err(failed(error)),
        }
    }
}

/// Starts a new line of an entry that is not finished, so that all its lines can still be edited.
struct Enter;

impl ConditionalEventHandler for Enter {
    fn handle(&self, _: &Event, _: RepeatCount, _: bool, context: &EventContext) -> Option<Cmd> {
        let (before, after) = context.line().split_at(context.pos());
        let steps = match (progress(context.line()), progress(before)) {
            _ if context.line().lines().any(is_command) => return None,
            (Readiness::Finished, _) => return None,
            (Readiness::AwaitsElse, _) if !after.is_empty() => return None,
            (_, Readiness::Open(steps)) => steps,
            _ => 0,
        };
        Some(Cmd::Insert(1, format!("\n{}", INDENT.repeat(steps + 1))))
    }
}

#[cfg(unix)]
struct Suspend;

#[cfg(unix)]
impl ConditionalEventHandler for Suspend {
    fn handle(&self, _: &Event, _: RepeatCount, _: bool, _: &EventContext) -> Option<Cmd> {
        crate::app::terminal_modes::suspend();
        Some(Cmd::Repaint)
    }
}

/// Moves a `}` that starts a line back by one step.
struct CloseBlock;

impl ConditionalEventHandler for CloseBlock {
    fn handle(&self, _: &Event, _: RepeatCount, _: bool, context: &EventContext) -> Option<Cmd> {
        let (_, line) = context.line()[..context.pos()].rsplit_once('\n')?;
        let is_indented = line.len() >= 2 * INDENT.len() && line.bytes().all(|byte| byte == b' ');
        is_indented
            .then(|| Cmd::Replace(Movement::BeginningOfLine, Some(format!("{}}}", &line[INDENT.len()..]))))
    }
}

struct Assistant {
    script: Script,
    paths: FilenameCompleter,
    /// The line is being drawn for the last time, so no bracket should stay marked.
    is_entered: Cell<bool>,
}

/// What a line holds at its end, and where that part starts. `None` while a command's name is being typed.
fn content(line: &str) -> Option<(Takes, usize)> {
    if !is_command(line) {
        return Some((Takes::Code, 0));
    }
    let (word, rest) = line.trim_start().split_once(' ')?;
    Some((commands::find(word).map_or(Takes::Nothing, |command| command.takes), line.len() - rest.len()))
}

/// Where the word starts, and what could replace it.
type Completions = rustyline::Result<(usize, Vec<Pair>)>;

impl Completer for Assistant {
    type Candidate = Pair;

    fn complete(&self, line: &str, cursor: usize, context: &Context) -> Completions {
        let (start, mut found) = self.candidates(line, cursor, context)?;
        // rustyline writes these as they are, and the name of a file or a joint may hold anything.
        let is_harmless = |text: &str| !text.contains(diagnostic::is_command);
        found.retain(|it| is_harmless(&it.display) && is_harmless(&it.replacement));
        Ok((start, found))
    }
}

impl Assistant {
    fn candidates(&self, line: &str, cursor: usize, context: &Context) -> Completions {
        let before = &line[..cursor];
        let is_open_string =
            |last: Token| last.kind == Kind::Unreadable && last.text(before).starts_with(['"', '`']);
        let (start, found) = match content(before) {
            None => {
                let typed = before.trim_start();
                let begun =
                    COMMANDS.iter().filter(|it| it.name.starts_with(typed) && !it.name.ends_with('!'));
                let space = |takes| if takes == Takes::Nothing { "" } else { " " };
                (cursor - typed.len(), begun.map(|it| it.name.to_owned() + space(it.takes)).collect())
            }
            Some((Takes::Nothing, _)) => (cursor, Vec::new()),
            Some((takes, _)) if takes == Takes::Path || tokens(before).pop().is_some_and(is_open_string) => {
                return self.paths.complete(line, cursor, context);
            }
            Some((takes, offset)) => {
                let (start, mut found) = assist::completions(&before[offset..], &self.script);
                if takes == Takes::Name || line[cursor..].starts_with('(') {
                    found.iter_mut().for_each(|name| name.retain(|letter| letter != '('));
                    found.dedup();
                }
                (offset + start, found)
            }
        };
        let pair = |name: String| Pair { display: name.clone(), replacement: name };
        Ok((start, found.into_iter().map(pair).collect()))
    }
}

/// Lines shown under the entry, which the right arrow must not copy into it.
struct Below(String);

impl Hint for Below {
    fn display(&self) -> &str {
        &self.0
    }

    fn completion(&self) -> Option<&str> {
        None
    }
}

impl Hinter for Assistant {
    type Hint = Below;

    fn hint(&self, line: &str, cursor: usize, _: &Context) -> Option<Below> {
        let (style, before) = (terminal::message_style(), &line[..cursor]);
        let mut lines = match content(before)? {
            (Takes::Code, offset) => assist::signature_lines(&before[offset..], &self.script, style),
            _ => Vec::new(),
        };
        if let Ok(command) = commands::find(line.trim()) {
            lines.push(style.paint("2", &format!("{}  {}", command.argument, command.summary)));
        } else if line.trim_end_matches(' ').ends_with('\n')
            && progress(line.trim_end()) == Readiness::AwaitsElse
        {
            lines.push(style.paint("2", "`else`, or Enter to finish"));
        }
        let below = |line: &String| format!("\n{INDENT}{}", for_terminal(line.trim_start()));
        (!lines.is_empty()).then(|| Below(lines.iter().map(below).collect()))
    }
}

impl Highlighter for Assistant {
    fn highlight<'l>(&self, line: &'l str, cursor: usize) -> Cow<'l, str> {
        let style: Style = terminal::message_style();
        let (takes, offset) = content(line).unwrap_or((Takes::Nothing, line.len()));
        let (command, rest) = line.split_at(offset);
        let cursor = cursor.checked_sub(offset).filter(|_| !self.is_entered.get());
        let rest = if takes == Takes::Code { highlighted(rest, cursor, style) } else { rest.to_owned() };
        for_terminal(&(style.paint("36", command) + &rest)).into()
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        self.is_entered.set(kind == CmdKind::ForcedRefresh);
        true
    }
}

impl rustyline::validate::Validator for Assistant {}

impl rustyline::Helper for Assistant {}
