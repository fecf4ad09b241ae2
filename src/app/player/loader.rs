//! The thread that compiles the script again when a file is saved or a slider moves.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant, SystemTime};

use super::slider::Slider;
use super::watch::Watch;
use super::{Log, Message, report};
use crate::app::terminal;
use crate::base::Diagnostic;
use crate::runtime::script::{Error, Options, Script};

/// Makes the script afresh, with these options.
pub(super) type Reopen = Box<dyn Fn(&Options) -> Result<Script, Error> + Send>;

pub(super) enum Order {
    /// Once nothing has changed for this long.
    Reload(Duration),
    Set(String, f64),
    /// This value of a slider is now the script's own.
    Settle(String, f64),
    /// Another script altogether, which was compiled elsewhere.
    Replace(Script),
    Stop,
}

pub(super) struct Loaded {
    pub script: Result<Script, Error>,
    pub sliders: Vec<Slider>,
    /// Otherwise only a slider moved.
    pub is_edit: bool,
}

struct Loader {
    reopen: Reopen,
    /// The last script that compiled, with no slider moved.
    plain: Script,
    sliders: Vec<Slider>,
    files: Vec<PathBuf>,
    watch: Option<Watch>,
    has_failed_to_watch: bool,
    /// When to reload, if nothing more changes.
    due: Option<Instant>,
    /// The errors or warnings last written, which are not written again.
    logged: String,
    log: Log,
}

pub(super) fn spawn(script: Script, reopen: Reopen, log: Log, replies: Sender<Message>) -> Sender<Order> {
    let (sender, orders) = mpsc::channel();
    let (changes, since) = (sender.clone(), SystemTime::now());
    super::spawn("loader", replies.clone(), move || {
        let watch = Watch::new(move |quiet| _ = changes.send(Order::Reload(quiet)));
        let mut loader = Loader {
            reopen,
            sliders: Slider::all_of(&script),
            files: script.parts().files.clone(),
            watch: watch.map_err(|error| cannot_watch(&log, &error)).ok(),
            has_failed_to_watch: false,
            due: None,
            logged: warnings(&script),
            plain: script,
            log,
        };
        loader.follow(since);
        while let Some(loaded) = loader.next(&orders) {
            _ = replies.send(Message::Loaded(loaded));
        }
    });
    sender
}

impl Loader {
    /// Waits until there is something to compile. Of orders that have piled up, only the outcome is compiled.
    fn next(&mut self, orders: &Receiver<Order>) -> Option<Loaded> {
        let (mut is_moved, mut replacement) = (false, None);
        loop {
            let until_due =
                self.due.map_or(Duration::MAX, |due| due.saturating_duration_since(Instant::now()));
            let has_work = is_moved || replacement.is_some();
            match orders.recv_timeout(if has_work { Duration::ZERO } else { until_due }) {
                Ok(Order::Reload(quiet)) => self.due = Some(Instant::now() + quiet),
                Ok(Order::Set(name, value)) => {
                    self.sliders.iter_mut().filter(|it| it.name == name).for_each(|it| it.value = value);
                    is_moved = true;
                }
                Ok(Order::Settle(name, value)) => Slider::settle(&mut self.sliders, &name, value),
                Ok(Order::Replace(script)) => replacement = Some(script),
                Ok(Order::Stop) => return None,
                Err(_) => break,
            }
        }
        let since = SystemTime::now();
        let is_edit = replacement.is_some() || !is_moved;
        let script = match replacement {
            Some(script) => {
                (self.reopen, self.logged) = (recompile(&script), warnings(&script));
                self.adopt(script)
            }
            None if is_moved => self.with_sliders(),
            None => {
                self.due = None;
                // A folder that has just appeared must be watched before it is read.
                self.follow(since);
                (self.reopen)(&self.plain.parts().options).and_then(|script| self.adopt(script))
            }
        };
        self.report(&script);
        if is_edit {
            let tried = script.as_ref().err().into_iter().flat_map(|error| &error.files);
            self.files = self.plain.parts().files.iter().chain(tried).cloned().collect();
            self.follow(since);
        }
        Some(Loaded { script, sliders: self.sliders.clone(), is_edit })
    }

    fn adopt(&mut self, script: Script) -> Result<Script, Error> {
        let old = std::mem::replace(&mut self.sliders, Slider::all_of(&script));
        self.sliders.iter_mut().for_each(|slider| slider.inherit(&old));
        self.plain = script;
        match self.sliders.iter().any(Slider::is_moved) {
            true => self.with_sliders(),
            false => Ok(self.plain.clone()),
        }
    }

    fn with_sliders(&self) -> Result<Script, Error> {
        let mut options = self.plain.parts().options.clone();
        let moved = self.sliders.iter().filter(|slider| slider.is_moved());
        options.params.extend(moved.map(|slider| (slider.name.clone(), slider.value.to_string())));
        (self.reopen)(&options)
    }

    fn report(&mut self, script: &Result<Script, Error>) {
        let text = script.as_ref().map_or_else(|error| error.render(terminal::message_style()), warnings);
        if text != self.logged && !text.is_empty() {
            (self.log)(text.trim_end());
        }
        self.logged = text;
    }

    fn follow(&mut self, since: SystemTime) {
        match self.watch.as_mut().map(|watch| watch.follow(&self.files, since)) {
            Some(Ok(true)) => self.due = Some(Instant::now()),
            // The folder went just now, and the one above it will do.
            Some(Err(notify::Error { kind: notify::ErrorKind::PathNotFound, .. })) => {
                self.due = Some(Instant::now() + Duration::from_millis(100));
            }
            Some(Err(error)) if !self.has_failed_to_watch => {
                self.has_failed_to_watch = true;
                cannot_watch(&self.log, &error);
            }
            _ => {}
        }
    }
}

/// Reopens a script whose own text is not in a file. What it uses and loads is read again.
pub(super) fn recompile(script: &Script) -> Reopen {
    let script = script.clone();
    Box::new(move |options| script.with_options(options))
}

fn warnings(script: &Script) -> String {
    let render = |warning: &Diagnostic| warning.render(&script.parts().sources, terminal::message_style());
    script.parts().warnings.iter().map(render).collect()
}

fn cannot_watch(log: &Log, error: &notify::Error) {
    let warning = Diagnostic::warning(format!("cannot watch for saves: {error}")).hint("press F5 to reload");
    report(log, warning);
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::io::Write;
    use std::path::Path;
    use std::sync::{Arc, Mutex};

    use super::*;
    use crate::app::player::tests::log_to_memory;

    struct Fixture {
        folder: tempfile::TempDir,
        orders: Sender<Order>,
        replies: Receiver<Message>,
        logged: Arc<Mutex<Vec<String>>>,
    }

    impl Fixture {
        fn new(source: &str) -> Fixture {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("main.anim");
            fs::write(&path, source).unwrap();
            let (script, (sender, replies)) = (Script::load(&path).unwrap(), mpsc::channel());
            let reopen = Box::new(move |options: &Options| Script::open(&path, options, &[]));
            let (log, logged) = log_to_memory();
            let fixture = Fixture { folder, orders: spawn(script, reopen, log, sender), replies, logged };
            // The answer shows that the watch is set.
            fixture.reload().unwrap();
            fixture
        }

        fn reload(&self) -> Result<f64, String> {
            self.orders.send(Order::Reload(Duration::ZERO)).unwrap();
            self.next()
        }

        fn path(&self, name: impl AsRef<Path>) -> PathBuf {
            self.folder.path().join(name)
        }

        fn save(&self, name: &str, text: &str) {
            crate::io::export::file::write_whole(&self.path(name), text.as_bytes()).unwrap();
        }

        /// The value of `a` in the next script, or its error.
        fn next(&self) -> Result<f64, String> {
            let Ok(Message::Loaded(loaded)) = self.replies.recv_timeout(Duration::from_secs(60)) else {
                panic!("nothing was loaded");
            };
            let script = loaded.script.map_err(|error| error.to_string())?;
            Ok(script.value("a", 0.0).unwrap().number().unwrap())
        }

        fn until(&self, value: f64) {
            while self.next() != Ok(value) {}
        }
    }

    impl Drop for Fixture {
        fn drop(&mut self) {
            _ = self.orders.send(Order::Stop);
        }
    }

    #[test]
    fn every_way_of_saving_reloads() {
        let fixture = Fixture::new("a = 1");
        let main = fixture.path("main.anim");
        fixture.save("main.anim", "a = 2");
        fixture.until(2.0);
        fs::rename(&main, fixture.path("main.anim~")).unwrap();
        fs::write(&main, "a = 3").unwrap();
        fixture.until(3.0);
        let mut file = fs::File::create(&main).unwrap();
        file.write_all(b"a = (").unwrap();
        assert!(fixture.next().is_err());
        file.write_all(b"4)").unwrap();
        drop(file);
        fixture.until(4.0);
    }

    #[test]
    fn a_used_file_is_awaited_even_if_its_folder_is_missing() {
        let fixture = Fixture::new("a = 1");
        fixture.save("main.anim", "use \"parts/lib.anim\"\na = b");
        while !fixture.next().is_err_and(|error| error.contains("there is no file")) {}
        fs::create_dir(fixture.path("parts")).unwrap();
        for value in [5.0, 6.0] {
            fixture.save("parts/lib.anim", &format!("b = {value}"));
            fixture.until(value);
        }
    }

    #[cfg(unix)]
    #[test]
    fn a_link_is_followed() {
        let fixture = Fixture::new("a = 1");
        fs::create_dir(fixture.path("elsewhere")).unwrap();
        fixture.save("elsewhere/lib.anim", "b = 2");
        std::os::unix::fs::symlink("elsewhere/lib.anim", fixture.path("lib.anim")).unwrap();
        fixture.save("main.anim", "use \"lib.anim\"\na = b");
        fixture.until(2.0);
        fixture.save("elsewhere/lib.anim", "b = 3");
        fixture.until(3.0);
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_folder_further_up_may_be_replaced() {
        let fixture = Fixture::new("a = 1");
        fixture.save("up/down/lib.anim", "b = 2");
        fixture.save("main.anim", "use \"up/down/lib.anim\"\na = b");
        fixture.until(2.0);
        fs::rename(fixture.path("up"), fixture.path("old")).unwrap();
        fixture.save("up/down/lib.anim", "b = 3");
        fixture.until(3.0);
    }

    #[test]
    fn an_error_is_written_once() {
        let fixture = Fixture::new("a = 1");
        fixture.save("main.anim", "a = bogus");
        while fixture.next().is_ok() {}
        assert!(fixture.reload().is_err());
        assert_eq!(fixture.logged.lock().unwrap().iter().filter(|text| text.contains("bogus")).count(), 1);
    }

    #[test]
    fn a_slider_outlives_edits_and_its_param() {
        let fixture = Fixture::new("param p = 1s in -9s..9s\na = p");
        fixture.orders.send(Order::Set("p".into(), -4.0)).unwrap();
        fixture.until(-4.0);
        fixture.save("main.anim", "param p = 1s in -9s..9s\na = 10 * p");
        fixture.until(-40.0);
        fixture.save("main.anim", "a = 7");
        fixture.until(7.0);
    }
}
