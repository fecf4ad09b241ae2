//! What the mouse does: it presses buttons, drags the timeline and the sliders, and moves the camera.

use std::time::Duration;

use glam::{DVec2, Vec2};

use super::feed::{button_name, mentions};
use super::keys::Action;
use super::layout::Part;
use super::loader::Order;
use super::orbit::{orbited, panned, zoomed};
use super::slider::Slider;
use super::state::Player;
use super::window::{Key, MouseButton};
use crate::scene::Camera;

/// In pixels. A click that only gives the window the focus must not take the camera from the script.
const SHORTEST_DRAG: f32 = 3.0;

#[derive(Default)]
pub(super) struct Pointer {
    /// In pixels from the window's top left corner. `None` while it is elsewhere.
    pub at: Option<Vec2>,
    drag: Option<(MouseButton, Drag)>,
}

#[derive(Clone, Copy)]
enum Drag {
    Control(Part),
    /// `from` is where the pointer was when the camera last followed it.
    Camera {
        change: fn(Camera, DVec2) -> Camera,
        from: Vec2,
        has_begun: bool,
    },
}

impl Player {
    /// The control that is being dragged, or else the one under the pointer.
    pub fn hovered(&self) -> Option<Part> {
        match self.pointer.drag {
            Some((_, Drag::Control(part))) => Some(part),
            Some(_) => None,
            None => self.layout().part_at(self.pointer.at?),
        }
    }

    pub fn is_scrubbing(&self) -> bool {
        matches!(self.pointer.drag, Some((_, Drag::Control(Part::Timeline))))
    }

    pub fn press(&mut self, button: MouseButton) -> Option<Action> {
        let at = self.pointer.at.filter(|_| self.pointer.drag.is_none())?;
        let is_left = button == MouseButton::Left;
        match self.hovered() {
            Some(Part::Button(action)) if is_left => return Some(action),
            Some(part @ (Part::Timeline | Part::Slider(_) | Part::Scrollbar)) if is_left => {
                self.pointer.drag = Some((button, Drag::Control(part)));
                self.move_pointer(Some(at));
            }
            Some(Part::Slider(index)) => self.set_slider(index, |slider| slider.default),
            Some(_) => {}
            None if self.is_help_shown => return Some(Action::Help),
            None if self.clock.is_playing() && mentions(&self.script, button_name(button)) => {
                self.feed.press(&self.script, button_name(button), true);
            }
            None => {
                let can_orbit = !self.script.settings().is_flat;
                let change =
                    if can_orbit && is_left && !self.keyboard.holds(Key::Shift) { orbited } else { panned };
                self.pointer.drag = Some((button, Drag::Camera { change, from: at, has_begun: false }));
            }
        }
        None
    }

    pub fn release(&mut self, button: MouseButton) {
        self.pointer.drag.take_if(|(held, _)| *held == button);
        self.feed.release(button_name(button));
    }

    pub fn move_pointer(&mut self, at: Option<Vec2>) {
        (self.pointer.at, self.idle) = (at, Duration::ZERO);
        if let (Some(at), None, None) = (at, self.hovered(), self.pointer.drag) {
            let centre = Vec2::new(self.window.0 as f32, self.window.1 as f32) / 2.0;
            let DVec2 { x, y } = (at + 0.5 - centre).as_dvec2() * 2.0 / self.request().size.1 as f64;
            self.feed.point(&self.script, [x, -y], self.clock.is_playing());
        }
        let (Some(at), Some((button, drag))) = (at, self.pointer.drag) else { return };
        let is_fine = self.keyboard.holds(Key::Shift);
        match drag {
            Drag::Control(Part::Scrollbar) => {
                self.first_slider = self.layout().scrolled_to(at).unwrap_or(self.first_slider);
            }
            Drag::Control(part) => match (part, self.layout().fraction_along(part, at)) {
                (Part::Slider(index), Some(along)) => {
                    self.set_slider(index, |it| it.value_at(along, is_fine))
                }
                (_, Some(along)) => self.jump(|clock| clock.seek(clock.frame_at(along))),
                (_, None) => {}
            },
            Drag::Camera { change, from, has_begun } if has_begun || at.distance(from) >= SHORTEST_DRAG => {
                let drag = (at - from).as_dvec2() / self.request().size.1 as f64;
                self.move_camera(|camera| change(camera, drag));
                self.pointer.drag = Some((button, Drag::Camera { change, from: at, has_begun: true }));
            }
            Drag::Camera { .. } => {}
        }
    }

    /// Positive notches are away from the user.
    pub fn scroll(&mut self, notches: f32) {
        let (steps, is_fine) =
            (f64::from(notches.abs().ceil().copysign(notches)), self.keyboard.holds(Key::Shift));
        let layout = self.layout();
        let scrolls = layout.thumb().is_some() && !is_fine && !self.keyboard.holds(Key::Ctrl);
        let is_above_bar = self.pointer.at.is_some_and(|at| at.y / layout.scale <= layout.floor());
        match self.hovered() {
            Some(Part::Slider(_) | Part::Scrollbar | Part::Panel) if scrolls && is_above_bar => {
                self.first_slider = layout.sliders.start.saturating_add_signed(-steps as isize);
            }
            Some(Part::Slider(index)) => self.set_slider(index, |slider| slider.value_after(steps, is_fine)),
            Some(Part::Button(Action::NormalSpeed)) => {
                self.act(if notches > 0.0 { Action::Faster } else { Action::Slower });
            }
            Some(_) => self.act(if notches > 0.0 { Action::StepOn } else { Action::StepBack }),
            None => self.move_camera(|camera| zoomed(camera, notches.into())),
        }
    }

    fn move_camera(&mut self, change: impl FnOnce(Camera) -> Camera) {
        self.idle = Duration::ZERO;
        self.camera = self.camera.or(self.shown.as_ref().map(|shown| shown.camera)).map(change);
    }

    fn set_slider(&mut self, index: usize, choose: impl FnOnce(&Slider) -> f64) {
        let Some(slider) = self.sliders.get_mut(index) else { return };
        let value = choose(slider);
        if std::mem::replace(&mut slider.value, value) != value {
            let order = Order::Set(slider.name.clone(), value);
            self.order(order);
        }
    }
}
