//! The window's view of a script with no camera: a provisional one at once, and the full fit when a thread of its
//! own has gone through the film.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::{Message, lock};
use crate::exec::Control;
use crate::render::DefaultView;
use crate::runtime::script::Script;
use crate::runtime::world::{World, fit_apart};
use crate::scene::Scene;

/// A light film is fitted sooner than this, and then its view never changes.
const FIRST_WAIT: Duration = Duration::from_millis(30);

pub(super) struct Refit(Arc<Mutex<Fitting>>);

struct Fitting {
    view: Option<DefaultView>,
    /// From the first frame that needs a view: where the full fit will come, and what stops the work on it.
    work: Option<(Receiver<DefaultView>, Arc<Control>)>,
    replies: Sender<Message>,
}

impl Refit {
    pub fn new(replies: Sender<Message>) -> Refit {
        Refit(Arc::new(Mutex::new(Fitting { view: None, work: None, replies })))
    }

    /// After an edit. The old view is the provisional one, so that a save does not make the picture jump twice.
    pub fn start_over(&self) {
        lock(&self.0).stop();
    }

    /// After a slider has moved, the view holds quite still: giving way would undo a slider that sets a size.
    pub fn serve(&self, world: &mut World, holds_still: bool) {
        let (fitting, script) = (self.0.clone(), world.script().clone());
        world.take_default_view_from(move |scene, aspect| {
            let mut view = lock(&fitting).view(&script, scene, aspect);
            view.gives_way &= !holds_still;
            view
        });
    }
}

impl Fitting {
    fn view(&mut self, script: &Script, scene: &Scene, aspect: f64) -> DefaultView {
        let wait = if self.work.is_none() { FIRST_WAIT } else { Duration::ZERO };
        let (fitted, _) = self.work.get_or_insert_with(|| {
            let ((sender, fitted), control) = (mpsc::channel(), Arc::<Control>::default());
            let (script, replies, own_control) = (script.clone(), self.replies.clone(), control.clone());
            super::spawn("fitter", replies.clone(), move || {
                if fit_apart(&script, aspect, &own_control).is_ok_and(|view| sender.send(view).is_ok()) {
                    _ = replies.send(Message::Fitted);
                }
            });
            (fitted, control)
        });
        self.view = fitted.recv_timeout(wait).ok().or(self.view).filter(|view| view.aspect == aspect);
        *self.view.get_or_insert_with(|| DefaultView::of(scene, aspect))
    }

    fn stop(&mut self) {
        if let Some((_, control)) = self.work.take() {
            control.cancel();
        }
    }
}

impl Drop for Fitting {
    fn drop(&mut self) {
        self.stop();
    }
}
