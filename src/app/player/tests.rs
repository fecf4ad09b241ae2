//! The player as a whole, with events made up and no window.

use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use glam::{Vec2, vec2};

use super::keys::Action;
use super::layout::{Part, track};
use super::loader::{Loaded, Order};
use super::slider::Slider;
use super::state::Player;
use super::window::{Event, Key, MouseButton};
use super::worker::{Busy, Rendered, Worker};
use super::{Log, Message, Playback, paint};
use crate::runtime::script::Script;
use crate::scene::Picture;

const SECOND: Duration = Duration::from_secs(1);
const FILM: &str = "scene(fps: 10, frames: 101, size: (64, 36))\n";

/// A log, and what has been written to it.
pub(super) fn log_to_memory() -> (Log, Arc<Mutex<Vec<String>>>) {
    let lines = Arc::<Mutex<Vec<String>>>::default();
    let written = lines.clone();
    (Arc::new(move |text| lines.lock().unwrap().push(text.into())), written)
}

struct Fixture {
    player: Player,
    worker: Worker,
    replies: Receiver<Message>,
    orders: Receiver<Order>,
    logged: Arc<Mutex<Vec<String>>>,
}

impl Fixture {
    /// With the first picture shown.
    fn new(source: &str) -> Fixture {
        let ((sender, replies), (loader, orders)) = (mpsc::channel(), mpsc::channel());
        let (log, logged) = log_to_memory();
        let worker = Worker::spawn(log, sender);
        let script = Script::from_source(&format!("{FILM}{source}")).unwrap();
        let player = Player::new(&script, &Playback::default(), (640, 360), loader);
        let mut fixture = Fixture { player, worker, replies, orders, logged };
        fixture.draw();
        fixture
    }

    /// Waits for the answer to what the player wants now.
    fn draw(&mut self) {
        let request = self.player.request();
        if self.player.shown.as_ref().is_some_and(|shown| shown.request == request) {
            return;
        }
        for _ in 0..6000 {
            self.worker.want(&self.player.script, request);
            if let Ok(Message::Rendered(rendered)) = self.replies.recv_timeout(SECOND / 100)
                && rendered.request == request
            {
                self.player.show(*rendered);
                return;
            }
        }
        panic!("no answer to {request:?}");
    }

    fn play(&mut self, seconds: u32) -> f64 {
        self.player.advance(SECOND * seconds);
        self.player.clock.frame()
    }

    fn load(&mut self, source: &str, is_edit: bool) {
        let script = Script::from_source(&format!("{FILM}{source}"));
        let sliders = script.as_ref().map(Slider::all_of).unwrap_or_default();
        self.player.load(Loaded { script, sliders, is_edit });
    }

    fn on_track(&self, part: Part, fraction: f32) -> Vec2 {
        let area = self.player.layout().area_of(part).unwrap();
        let (start, end) = track(area);
        vec2(start + (end - start) * fraction, area.y + area.height / 2.0)
    }

    fn send(&mut self, events: &[Event]) {
        events.iter().for_each(|event| self.player.handle(*event));
    }

    fn drag(&mut self, button: MouseButton, from: Vec2, to: Vec2) {
        let (down, up) = (Event::Button(button, true), Event::Button(button, false));
        self.send(&[Event::Moved(Some(from)), down, Event::Moved(Some(to)), up]);
    }

    fn picture(&self) -> Picture {
        self.player.shown.as_ref().unwrap().picture.clone()
    }
}

#[test]
fn time_stands_still_while_the_timeline_is_held_and_until_the_picture_comes() {
    let mut fixture = Fixture::new("cube()");
    let (from, beyond) =
        (fixture.on_track(Part::Timeline, 0.9), fixture.on_track(Part::Timeline, 0.25).with_y(-50.0));
    fixture.send(&[Event::Moved(Some(from)), Event::Button(MouseButton::Left, true)]);
    fixture.draw();
    assert_eq!(fixture.play(1), 90.0);
    fixture.send(&[Event::Moved(Some(beyond)), Event::Button(MouseButton::Left, false)]);
    assert_eq!(fixture.play(1), 25.0);
    fixture.draw();
    assert_eq!((fixture.play(1), fixture.player.camera), (35.0, None));
}

#[test]
fn a_drag_takes_the_camera_and_a_click_does_not() {
    let mut fixture = Fixture::new("cube()");
    let (at, first) = (vec2(300.0, 150.0), fixture.picture());
    fixture.drag(MouseButton::Left, at, at + 1.0);
    assert_eq!(fixture.player.camera, None);
    fixture.drag(MouseButton::Left, at, at + 40.0);
    fixture.draw();
    assert!(fixture.picture() != first);
    let button = fixture.on_track(Part::Button(Action::ScriptCamera), 0.5);
    fixture.drag(MouseButton::Left, button, button);
    fixture.draw();
    assert!(fixture.picture() == first);
}

#[test]
fn a_script_that_reads_a_button_has_it_while_it_plays() {
    let mut fixture = Fixture::new("if pressed(\"mouse_left\") { translate(mouse) }\ncube()");
    fixture.drag(MouseButton::Left, vec2(300.0, 150.0), vec2(499.5, 89.5));
    fixture.play(1);
    let recorded = fixture.player.script.recording().to_string();
    assert_eq!(recorded, "anim input 1\n10 press mouse_left\n10 mouse 1 0.5\n");
    assert_eq!(fixture.player.camera, None);
    fixture.load("translate(mouse); cube()", true);
    assert_eq!(fixture.player.script.recording().at(10.0).mouse, [1.0, 0.5]);
}

#[test]
fn a_slider_orders_a_new_script_and_keeps_the_default_view() {
    let mut fixture = Fixture::new("param r = 1 in 0..10\nsphere(r)");
    let (from, to) = (fixture.on_track(Part::Slider(0), 0.1), fixture.on_track(Part::Slider(0), 0.52));
    fixture.drag(MouseButton::Left, from, to);
    fixture.drag(MouseButton::Right, to, to);
    let value = |order| if let Order::Set(_, value) = order { Some(value) } else { None };
    assert_eq!(fixture.orders.try_iter().map(value).collect::<Vec<_>>(), [Some(5.0), Some(1.0)]);
    let mut camera_after = |is_edit| {
        let before = fixture.player.shown.as_ref().unwrap().camera;
        fixture.load("sphere(5)", is_edit);
        fixture.draw();
        fixture.player.shown.as_ref().unwrap().camera.position.length() / before.position.length()
    };
    assert_eq!(camera_after(false), 1.0);
    assert!(camera_after(true) > 4.0);
}

#[test]
fn a_run_time_error_holds_its_frame_and_the_last_picture_until_it_is_fixed() {
    let mut fixture = Fixture::new("cube([1, 2][floor(frame / 10)])");
    let good = fixture.picture();
    for frame in [20.0, 40.0] {
        fixture.player.jump(|clock| clock.seek(frame));
        fixture.draw();
    }
    assert!(fixture.player.error().unwrap().to_string().contains("frame 40"));
    assert!(fixture.play(1) == 40.0 && fixture.picture() == good);
    assert_eq!(fixture.logged.lock().unwrap().len(), 1);
    fixture.load("sphere()", true);
    fixture.draw();
    assert!(fixture.player.error().is_none() && fixture.play(1) == 50.0 && fixture.picture() != good);
}

#[test]
fn the_first_frame_to_fail_is_the_one_that_stays() {
    let mut fixture = Fixture::new("cube()");
    let requests = [1, 1].map(|seconds| {
        fixture.play(seconds);
        fixture.player.request()
    });
    for request in requests {
        let outcome = Err(Script::from_source("cbue()").err().unwrap());
        fixture.player.show(Rendered { request, outcome });
    }
    assert_eq!(fixture.play(1), 10.0);
}

#[test]
fn a_script_that_does_not_compile_leaves_the_old_one_playing() {
    let mut fixture = Fixture::new("cube()");
    fixture.load("cbue()", true);
    assert_eq!(fixture.play(1), 10.0);
    fixture.draw();
    assert!(fixture.player.error().is_some());
}

#[test]
fn a_frame_prints_once_however_often_it_is_looked_at() {
    let mut fixture = Fixture::new("print(frame)\nnode a(position: (time, 0, 0)) { cube() }");
    fixture.player.act(Action::StepOn);
    for action in [Action::Trails, Action::Names, Action::StepOn] {
        fixture.player.act(action);
        fixture.draw();
    }
    assert_eq!(*fixture.logged.lock().unwrap(), ["0", "1", "2"]);
}

#[test]
fn a_seek_that_would_take_hours_is_abandoned() {
    let mut fixture = Fixture::new("actor a(count: 2000) { rules { accelerate(gravity) } ; sprite() }");
    fixture.player.jump(|clock| clock.seek(9e6));
    while fixture.worker.want(&fixture.player.script, fixture.player.request()).unwrap().seek.is_none() {
        std::thread::sleep(SECOND / 100);
    }
    fixture.player.act(Action::ToStart);
    fixture.draw();
}

#[test]
fn time_waits_for_a_slow_simulation_and_space_stops_where_it_has_got_to() {
    let mut fixture = Fixture::new("cube()");
    fixture.player.set_busy(Some(Busy { frame: 0.0, elapsed: SECOND, seek: None }));
    assert_eq!(fixture.play(9), 90.0);
    fixture.player.set_busy(Some(Busy { frame: 90.0, elapsed: SECOND, seek: Some((0.5, 45)) }));
    assert_eq!(fixture.play(1), 90.0);
    fixture.send(&[Event::Key(Key::Space, true)]);
    assert!((45.0..50.0).contains(&fixture.play(1)) && !fixture.player.clock.is_playing());
}

#[test]
fn the_controls_leave_a_playing_picture_alone() {
    let mut fixture = Fixture::new("param r = 1 in 0..10\ncube()");
    let is_bare = |fixture: &Fixture| {
        let mut canvas = Picture::default();
        paint::window(&mut canvas, &fixture.player);
        canvas == fixture.picture()
    };
    assert!(!is_bare(&fixture));
    fixture.play(5);
    assert!(is_bare(&fixture));
    fixture.player.act(Action::PlayOrPause);
    fixture.play(5);
    assert!(!is_bare(&fixture));
    fixture.player.act(Action::Controls);
    assert!(is_bare(&fixture));
}

#[test]
fn everything_can_be_painted_at_any_size() {
    let mut fixture = Fixture::new("param r = 1 in 0..10\nnode a(position: (time, 0, 0)) { cube() }");
    fixture.load("param r = 1 in 0..10\ncbue()", false);
    for action in [Action::Help, Action::Axes, Action::Names, Action::Trails] {
        fixture.player.act(action);
    }
    let mut canvas = Picture::default();
    for size in [(1, 1), (0, 0), (1, 300), (300, 1), (2, 3), (121, 91), (500, 130), (130, 1900)] {
        fixture.send(&[Event::Resized(size)]);
        paint::window(&mut canvas, &fixture.player);
        fixture.draw();
        paint::window(&mut canvas, &fixture.player);
        assert_eq!(canvas.pixels.len(), size.0.max(1) * size.1.max(1));
        assert!(canvas.pixels.iter().all(|pixel| pixel[3] == 255));
    }
}
