//! What the REPL holds between entries, and what an entry does to it. One that fails changes nothing.

use std::sync::Arc;

use super::files::SeenFiles;
use super::transcript::{bytes, subject};
use super::{shown, transcript};
use crate::app::args::Repl;
use crate::app::commands::opened::Opened;
use crate::app::failure::Failure;
use crate::app::player::Remote;
use crate::app::terminal;
use crate::base::{Diagnostic, FileId, SourceFile, Sources};
use crate::compiler::check::DefinitionKind;
use crate::compiler::syntax::ast::{Stmt, StmtKind};
use crate::compiler::syntax::parse;
use crate::exec::{Control, Outcome};
use crate::ir::{Notation, Type, show_number};
use crate::runtime::script::{Error, Options, Script};
use crate::runtime::world::World;
use crate::scene::Camera;

/// What messages call the script. Its lines are those that `:list` shows.
const SCRIPT_NAME: &str = "repl";
/// A longer value is cut short on a terminal.
const MOST_SHOWN: usize = 2000;

pub(super) struct Workbench {
    /// The paths in it are relative to the current folder.
    pub text: String,
    pub script: Script,
    pub frame: f64,
    /// Whether time has been stopped, so that a window opens paused.
    pub is_paused: bool,
    /// Where the user has put the window's camera.
    pub camera: Option<Camera>,
    /// Its params are those that were set in files that the script uses, and so cannot be written into the text.
    pub options: Options,
    /// The text before each change, for `:undo`.
    earlier: Vec<String>,
    pub files: SeenFiles,
    pub control: Arc<Control>,
    pub window: Remote,
    pub has_failed: bool,
    pub has_quit: bool,
}

fn source(text: &str) -> SourceFile {
    SourceFile { name: SCRIPT_NAME.to_owned(), path: None, text: text.to_owned() }
}

impl Workbench {
    pub fn open(args: &Repl, window: Remote) -> Result<Workbench, Failure> {
        let (mut options, mut files) = (args.overrides.options(), SeenFiles::default());
        let text = match &args.file {
            Some(path) => files.load(path, &options)?,
            None => Script::compile(source(""), &options, &[]).map(|_| String::new())?,
        };
        options.params.retain(|(name, _)| !transcript::binds(&text, name));
        let script = Script::compile(source(&text), &options, &[])?;
        Ok(Workbench {
            text,
            script,
            frame: args.frame.unwrap_or(0.0),
            is_paused: args.frame.is_some(),
            camera: None,
            options,
            earlier: Vec::new(),
            files,
            control: Arc::default(),
            window,
            has_failed: false,
            has_quit: false,
        })
    }

    /// Names the frame, unless it is the first or the window may be moving it.
    pub fn prompt(&self) -> String {
        let is_named = self.frame != 0.0 && !self.window.is_open();
        format!("{}> ", if is_named { show_number(self.frame) } else { String::new() })
    }

    /// Takes what the window shows, so that every entry and command sees the same, and shows what it has had to say.
    pub fn follow_window(&mut self) {
        let status = self.window.status();
        self.camera = status.as_ref().and_then(|status| status.camera);
        if let Some(status) = status {
            (self.frame, self.is_paused) = (status.frame, !status.is_playing);
            if self.script.reads_input() {
                self.script.set_input(status.input);
            }
            // If the script fails with these values, the window has said so, and shows the last that worked.
            _ = self.take_sliders(status.sliders);
        }
        self.window.take_messages().iter().for_each(|message| terminal::say(message.trim_end()));
    }

    /// Makes their values the script's own, as one change.
    fn take_sliders(&mut self, sliders: Vec<(String, f64)>) -> Result<(), Failure> {
        if sliders.is_empty() {
            return Ok(());
        }
        let (text, elsewhere) = shown::with_sliders(&self.text, &self.script, &sliders);
        let mut options = self.options.clone();
        options.params.retain(|(name, _)| elsewhere.iter().all(|(moved, _)| moved != name));
        options.params.extend(elsewhere);
        let script = self.compile_with(&text, &options, &[])?;
        self.window.settle(sliders);
        let is_fitted = self.camera.is_none()
            && self.world(&script).nodes(0.0).is_ok_and(|(_, scene)| scene.camera.is_none());
        if is_fitted {
            terminal::note("the view is fitted again to the sliders' values; to hold it, move the camera");
        }
        self.commit(text, script)
    }

    /// The text with the window's camera, if that has been moved.
    pub fn text_as_shown(&self) -> Option<String> {
        let (camera, definitions) = (self.camera.as_ref()?, &self.script.parts().definitions);
        if definitions.iter().any(|it| it.name == "camera" && matches!(it.kind, DefinitionKind::Function(_)))
        {
            terminal::note("the window's camera is left out, since the script has its own function `camera`");
            return None;
        }
        Some(shown::with_camera(&self.text, &self.script, camera))
    }

    /// A window records its input in the script that it plays, which must not change while it is being asked.
    pub fn script_for_window(&self) -> Result<Script, Error> {
        if self.script.reads_input() { self.script.with_queries(&[]) } else { Ok(self.script.clone()) }
    }

    pub fn world(&self, script: &Script) -> World {
        World::with_control(script, self.control.clone())
    }

    /// Asks something of a script, and shows what it prints meanwhile.
    pub fn ask<T>(&self, script: &Script, work: impl FnOnce(&mut World) -> Outcome<T>) -> Result<T, Failure> {
        Opened(self.world(script)).ask(work)
    }

    pub fn compile(&self, text: &str, queries: &[String]) -> Result<Script, Error> {
        if text == self.text {
            self.script.with_queries(queries)
        } else {
            self.compile_with(text, &self.options, queries)
        }
    }

    /// With the input so far, and with those of the params in `options` that a file which it uses still has.
    fn compile_with(&self, text: &str, options: &Options, queries: &[String]) -> Result<Script, Error> {
        let mut script =
            Script::compile(source(text), &Options { params: Vec::new(), ..options.clone() }, queries)?;
        let mut options = options.clone();
        options.params.retain(|(name, _)| {
            !transcript::binds(text, name) && script.parts().params.iter().any(|param| param.name == *name)
        });
        if !options.params.is_empty() {
            script = Script::compile(source(text), &options, queries)?;
        }
        if script.parts().given_input == self.script.parts().given_input {
            script.carry_on_from(&self.script);
        }
        Ok(script)
    }

    /// Adds what an entry defines and draws, and then prints the values of its expressions.
    pub fn enter(&mut self, entry: &str) -> Result<(), Failure> {
        self.refuse_bare_command(entry.trim())?;
        let statements = self.parse(entry)?;
        let asked = self.questions_among(entry, &statements)?;
        let (text, queries) = self.split(entry, &asked);
        if text == self.text && queries.is_empty() {
            return Ok(());
        }
        let script = self.compile(&text, &queries)?;
        let draws = |statement: &Stmt| {
            asked.iter().all(|question| question.span != statement.span)
                && (subject(statement).is_none() || matches!(statement.kind, StmtKind::Declare(_)))
        };
        if statements.iter().any(draws) {
            self.try_drawing(&script)?;
        }
        for (index, query) in script.parts().queries.iter().enumerate() {
            if query.ty == Type::Nothing {
                self.ask(&script, |world| world.perform(index, self.frame))?;
            } else {
                let value = self.ask(&script, |world| world.value(index, self.frame))?;
                print_value(value.show(Notation::Exact))?;
            }
        }
        if text == self.text {
            // It has what the questions made it simulate.
            self.script = script;
            return Ok(());
        }
        self.report_new_warnings(&script);
        self.commit(text, script)
    }

    /// What other prompts take for help and for leaving.
    fn refuse_bare_command(&self, entry: &str) -> Result<(), Diagnostic> {
        let word = entry.strip_suffix("()").unwrap_or(entry);
        let command = match word {
            _ if self.script.parts().definitions.iter().any(|it| it.name == word) => return Ok(()),
            "exit" | "quit" => ":quit",
            "help" | "?" => ":help",
            _ => return Ok(()),
        };
        Err(Diagnostic::error("commands start with a colon").hint(format!("write `{command}`")))
    }

    /// An entry that does not parse is shown as it was typed, and not as a part of the script.
    fn parse(&self, entry: &str) -> Result<Vec<Stmt>, Failure> {
        let (tree, diagnostics) = parse(FileId::default(), entry);
        if diagnostics.iter().any(Diagnostic::is_error) {
            let mut sources = Sources::default();
            sources.add(SourceFile { name: "input".to_owned(), ..source(entry) });
            return Err(Error::new(diagnostics, Arc::new(sources), Vec::new()).into());
        }
        Ok(tree.statements)
    }

    /// The statements that are run once and not kept: those that give a value, or only print.
    fn questions_among<'a>(&self, entry: &str, statements: &'a [Stmt]) -> Result<Vec<&'a Stmt>, Failure> {
        let may_ask = |statement: &&Stmt| {
            subject(statement).is_none()
                && matches!(statement.kind, StmtKind::Expr(_) | StmtKind::For { .. } | StmtKind::While { .. })
        };
        let candidates: Vec<&Stmt> = statements.iter().filter(may_ask).collect();
        if candidates.is_empty() {
            return Ok(candidates);
        }
        let (text, queries) = self.split(entry, &candidates);
        match self.compile(&text, &queries) {
            Ok(script) => {
                let checked = candidates.into_iter().zip(&script.parts().queries);
                Ok(checked.filter(|(_, query)| !query.draws).map(|(question, _)| question).collect())
            }
            Err(error) if matches!(statements, [Stmt { kind: StmtKind::Expr(_), .. }]) => Err(error.into()),
            // As parts of the script they may hold, or else their errors are shown among their own lines.
            Err(_) => Ok(Vec::new()),
        }
    }

    /// The script with all of `entry` but its `questions`, and those as expressions.
    fn split(&self, entry: &str, questions: &[&Stmt]) -> (String, Vec<String>) {
        let text = transcript::extended(&self.text, entry, |span| questions.iter().all(|it| it.span != span));
        (text, questions.iter().map(|question| as_expression(entry, question)).collect())
    }

    /// Fails if the current frame cannot be drawn, unless that was so already.
    fn try_drawing(&self, script: &Script) -> Result<(), Failure> {
        let draw = |script: &Script| self.world(script).nodes(self.frame).map(drop);
        match draw(script) {
            Err(fault) if fault.is_interruption() || draw(&self.script).is_ok() => {
                Err(script.error(fault).into())
            }
            _ => Ok(()),
        }
    }

    fn report_new_warnings(&self, script: &Script) {
        let (old, new) = (self.script.parts(), script.parts());
        let gist = |sources: &Sources, warning: &Diagnostic| {
            (warning.message.clone(), warning.labels.first().map(|label| sources.text(label.span).to_owned()))
        };
        let known: Vec<_> = old.warnings.iter().map(|warning| gist(&old.sources, warning)).collect();
        for warning in new.warnings.iter().filter(|warning| !known.contains(&gist(&new.sources, warning))) {
            terminal::report(warning, &new.sources);
        }
    }

    /// Puts another text in the script's place, as one change.
    pub fn replace(&mut self, text: String) -> Result<(), Failure> {
        let script = self.compile_with(&text, &self.options, &[])?;
        self.commit(text, script)
    }

    fn commit(&mut self, text: String, script: Script) -> Result<(), Failure> {
        self.control.check().map_err(|fault| script.error(fault))?;
        self.earlier.push(std::mem::replace(&mut self.text, text));
        (self.options, self.script) = (script.parts().options.clone(), script);
        if self.window.is_open() {
            self.window.set_script(&self.script_for_window()?);
        }
        Ok(())
    }

    pub fn undo(&mut self) -> Result<(), Failure> {
        let text = self.earlier.last().ok_or_else(|| Diagnostic::error("there is nothing to undo"))?;
        self.replace(text.clone())?;
        self.earlier.truncate(self.earlier.len() - 2);
        Ok(())
    }
}

/// A loop is no expression, but a block around it is.
fn as_expression(entry: &str, statement: &Stmt) -> String {
    let text = &entry[bytes(statement.span)];
    let is_expression = matches!(statement.kind, StmtKind::Expr(_));
    if is_expression { text.to_owned() } else { format!("if true {{ {text} }}") }
}

fn print_value(mut shown: String) -> Result<(), Failure> {
    use std::io::IsTerminal;
    if shown.len() > MOST_SHOWN && std::io::stdout().is_terminal() {
        let more = shown.len() - MOST_SHOWN;
        shown.truncate(shown.floor_char_boundary(MOST_SHOWN));
        shown += &format!("… and {more} more characters");
    }
    terminal::print(&(shown + "\n"))
}
