//! The window on an X server. A thread waits for its events, so that a paused player can sleep.

use std::error::Error;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::Duration;

use glam::vec2;
use x11rb::connection::Connection;
use x11rb::errors::ConnectError;
use x11rb::image::{BitsPerPixel, Image, ImageOrder, PixelLayout};
use x11rb::properties::WmHints;
use x11rb::protocol::Event as XEvent;
use x11rb::protocol::xkb::{BoolCtrl, ConnectionExt as _, PerClientFlag};
use x11rb::protocol::xproto::{
    self, AtomEnum, ButtonPressEvent, ColormapAlloc, ConnectionExt as _, CreateGCAux, CreateWindowAux,
    EventMask, PropMode, Screen, VisualClass, Visualtype, WindowClass,
};
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;

use super::keymap::{KEYBOARD, Keymap};
use super::{Event, Key, MouseButton, first_size};
use crate::app::player::Message;
use crate::base::limits::PICTURE_SIDE;
use crate::scene::Picture;

x11rb::atom_manager! {
    Atoms: AtomsCookie { WM_PROTOCOLS, WM_DELETE_WINDOW, _NET_WM_NAME, UTF8_STRING, }
}

/// With fewer bits a pixel, shading is lost.
const LEAST_DEPTH: u8 = 15;

pub(in crate::app::player) struct Window {
    connection: Arc<RustConnection>,
    id: xproto::Window,
    context: xproto::Gcontext,
    size: (usize, usize),
    /// The bits of a pixel for each level of red, green and blue.
    levels: [[u32; 256]; 3],
    image: Image<'static>,
}

impl Window {
    /// At this size, or smaller if the screen is. The error says why it cannot be opened.
    pub fn open(title: &str, size: (usize, usize), events: Sender<Message>) -> Result<Window, String> {
        let name = std::env::var_os("DISPLAY").filter(|name| !name.is_empty());
        let name = name.ok_or("there is no display, as DISPLAY is not set")?.to_string_lossy().into_owned();
        let (connection, screen) = RustConnection::connect(Some(&name)).map_err(|error| match error {
            ConnectError::SetupAuthenticate(_) | ConnectError::SetupFailed(_) => {
                format!("the display `{name}` does not let this user in")
            }
            _ => format!("no display answers at `{name}`"),
        })?;
        Window::create(Arc::new(connection), screen, title, size, events)
            .map_err(|error| format!("on the display `{name}`, {error}"))
    }

    fn create(
        connection: Arc<RustConnection>,
        screen: usize,
        title: &str,
        size: (usize, usize),
        events: Sender<Message>,
    ) -> Result<Window, Box<dyn Error>> {
        let screen = &connection.setup().roots[screen];
        let (depth, visual) = true_color(screen)
            .ok_or_else(|| format!("pixels have {} bits, and true colour is needed", screen.root_depth))?;
        let layout = PixelLayout::from_visual_type(visual)?;
        let image = Image::allocate_native(1, 1, depth, connection.setup())?;
        if !connection.xkb_use_extension(1, 0).is_ok_and(|it| it.reply().is_ok_and(|it| it.supported)) {
            return Err("the XKEYBOARD extension is missing".into());
        }
        // Without this, a held key seems to come up before each repeat.
        let (repeats, none) = (PerClientFlag::DETECTABLE_AUTO_REPEAT, BoolCtrl::default());
        connection.xkb_per_client_flags(KEYBOARD, repeats, repeats, none, none, none)?.reply()?;

        let room = (usize::from(screen.width_in_pixels), usize::from(screen.height_in_pixels));
        let size = first_size(size, room);
        let [x, y] =
            [(room.0, size.0), (room.1, size.1)].map(|(room, side)| (room.saturating_sub(side) / 2) as i16);
        let (id, context) = (connection.generate_id()?, connection.generate_id()?);
        let mut colormap = screen.default_colormap;
        if visual.visual_id != screen.root_visual {
            colormap = connection.generate_id()?;
            connection.create_colormap(ColormapAlloc::NONE, colormap, screen.root, visual.visual_id)?;
        }
        let keys = EventMask::KEY_PRESS | EventMask::KEY_RELEASE | EventMask::FOCUS_CHANGE;
        let buttons = EventMask::BUTTON_PRESS | EventMask::BUTTON_RELEASE;
        let pointer = EventMask::POINTER_MOTION | EventMask::LEAVE_WINDOW;
        let heard = keys | buttons | pointer | EventMask::STRUCTURE_NOTIFY | EventMask::EXPOSURE;
        let options =
            CreateWindowAux::new().background_pixel(0).border_pixel(0).colormap(colormap).event_mask(heard);
        let (width, height, class) = (size.0 as u16, size.1 as u16, WindowClass::INPUT_OUTPUT);
        connection
            .create_window(depth, id, screen.root, x, y, width, height, 0, class, visual.visual_id, &options)?
            .check()?;
        connection.create_gc(context, id, &CreateGCAux::new())?;
        let atoms = introduce(&connection, id, title)?;
        connection.map_window(id)?.check()?;

        let listener = Listener { connection: connection.clone(), atoms, events, size, held: [None; 256] };
        std::thread::Builder::new().name("window".into()).spawn(move || listener.run())?;
        let levels = [(1, 0, 0), (0, 1, 0), (0, 0, 1)].map(|(red, green, blue)| {
            let scaled = |level: u16| layout.encode((red * level, green * level, blue * level));
            std::array::from_fn(|level| scaled(level as u16 * 257))
        });
        Ok(Window { connection, id, context, size, levels, image })
    }

    /// As it opened.
    pub fn size(&self) -> (usize, usize) {
        self.size
    }

    /// The longest that it may go without [`Window::poll`].
    pub fn patience(&self) -> Duration {
        Duration::from_millis(200)
    }

    /// Events come by themselves.
    pub fn poll(&mut self) {}

    /// Shows a whole picture in one step.
    pub fn present(&mut self, picture: &Picture) {
        let (image, size) = (&mut self.image, (picture.width as u16, picture.height as u16));
        if (image.width(), image.height()) != size {
            let (pad, bits) = (image.scanline_pad(), image.bits_per_pixel());
            *image = Image::allocate(size.0, size.1, pad, image.depth(), bits, image.byte_order());
        }
        let [reds, greens, blues] = &self.levels;
        let encoded = |&[red, green, blue, _]: &[u8; 4]| {
            reds[usize::from(red)] | greens[usize::from(green)] | blues[usize::from(blue)]
        };
        if (image.bits_per_pixel(), image.byte_order()) == (BitsPerPixel::B32, ImageOrder::LsbFirst) {
            for (out, pixel) in image.data_mut().as_chunks_mut().0.iter_mut().zip(&picture.pixels) {
                *out = encoded(pixel).to_le_bytes();
            }
        } else {
            for (y, row) in (0..).zip(picture.pixels.chunks(picture.width)) {
                (0..).zip(row).for_each(|(x, pixel)| image.put_pixel(x, y, encoded(pixel)));
            }
        }
        // If the server has gone, the listener says so. Waiting for it keeps pictures from piling up on a slow link.
        _ = image.put(&*self.connection, self.id, self.context, 0, 0);
        _ = self.connection.sync();
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        _ = self.connection.destroy_window(self.id);
        _ = self.connection.flush();
    }
}

/// The screen's own kind of pixel if that will do, or else its deepest that has no alpha.
fn true_color(screen: &Screen) -> Option<(u8, Visualtype)> {
    let depths = screen.allowed_depths.iter().filter(|it| (LEAST_DEPTH..32).contains(&it.depth));
    let visuals = depths.flat_map(|it| it.visuals.iter().map(|visual| (it.depth, *visual)));
    let usable = visuals.filter(|(_, visual)| visual.class == VisualClass::TRUE_COLOR);
    usable.max_by_key(|(depth, visual)| (visual.visual_id == screen.root_visual, *depth))
}

/// Tells the window manager what the window is called, that it takes keys, and that it can be asked to close.
fn introduce(connection: &RustConnection, id: xproto::Window, title: &str) -> Result<Atoms, Box<dyn Error>> {
    let atoms = Atoms::new(connection)?.reply()?;
    let latin: Vec<u8> = title.chars().map(|it| u8::try_from(it).unwrap_or(b'?')).collect();
    let mode = PropMode::REPLACE;
    connection.change_property8(mode, id, AtomEnum::WM_NAME, AtomEnum::STRING, &latin)?;
    connection.change_property8(mode, id, atoms._NET_WM_NAME, atoms.UTF8_STRING, title.as_bytes())?;
    connection.change_property8(mode, id, AtomEnum::WM_CLASS, AtomEnum::STRING, b"anim\0Anim\0")?;
    connection.change_property32(mode, id, atoms.WM_PROTOCOLS, AtomEnum::ATOM, &[atoms.WM_DELETE_WINDOW])?;
    WmHints { input: Some(true), ..WmHints::new() }.set(connection, id)?;
    Ok(atoms)
}

struct Listener {
    connection: Arc<RustConnection>,
    atoms: Atoms,
    events: Sender<Message>,
    size: (usize, usize),
    /// By code, what each key went down as. The layout may be another when it comes up.
    held: [Option<Key>; 256],
}

impl Listener {
    /// Until the window or the server is gone, which closes the player in good order.
    fn run(mut self) {
        while let Ok(event) = self.connection.wait_for_event() {
            if matches!(event, XEvent::DestroyNotify(_)) {
                return self.send(Event::Closed);
            }
            self.hear(event);
        }
        _ = self.events.send(Message::DisplayLost);
    }

    fn send(&self, event: Event) {
        _ = self.events.send(Message::Event(event));
    }

    fn hear(&mut self, event: XEvent) {
        match event {
            XEvent::Expose(_) => self.send(Event::Exposed),
            XEvent::FocusOut(_) => {
                self.held = [None; 256];
                self.send(Event::FocusLost);
            }
            XEvent::LeaveNotify(_) => self.send(Event::Moved(None)),
            XEvent::MotionNotify(motion) => self.moved(motion.event_x, motion.event_y),
            XEvent::ButtonPress(click) => self.clicked(click, true),
            XEvent::ButtonRelease(click) => self.clicked(click, false),
            XEvent::ConfigureNotify(shape) => {
                let size = [shape.width, shape.height].map(|side| usize::from(side).min(PICTURE_SIDE)).into();
                if std::mem::replace(&mut self.size, size) != size {
                    self.send(Event::Resized(size));
                }
            }
            XEvent::KeyPress(press) => {
                // Fetched for each key, it is right however the layout or the keyboard has been changed.
                let Some(keymap) = Keymap::fetch(&*self.connection) else { return };
                let (key, typed) = keymap.read(press.detail, press.state.into());
                if let Some(old) = self.held[usize::from(press.detail)].replace(key).filter(|old| *old != key)
                {
                    self.send(Event::Key(old, false));
                }
                self.send(Event::Key(key, true));
                typed.into_iter().for_each(|character| self.send(Event::Typed(character)));
            }
            XEvent::KeyRelease(release) => {
                // There are two Shift keys, and two of each digit.
                let key = self.held[usize::from(release.detail)].take();
                if let Some(key) = key.filter(|_| !self.held.contains(&key)) {
                    self.send(Event::Key(key, false));
                }
            }
            XEvent::ClientMessage(message)
                if (message.type_, message.data.as_data32()[0])
                    == (self.atoms.WM_PROTOCOLS, self.atoms.WM_DELETE_WINDOW) =>
            {
                self.send(Event::Closed);
            }
            _ => {}
        }
    }

    fn moved(&self, x: i16, y: i16) {
        self.send(Event::Moved(Some(vec2(x.into(), y.into()))));
    }

    fn clicked(&self, click: ButtonPressEvent, is_down: bool) {
        self.moved(click.event_x, click.event_y);
        self.send(match click.detail {
            1 => Event::Button(MouseButton::Left, is_down),
            2 => Event::Button(MouseButton::Middle, is_down),
            3 => Event::Button(MouseButton::Right, is_down),
            4 if is_down => Event::Scrolled(1.0),
            5 if is_down => Event::Scrolled(-1.0),
            _ => return,
        });
    }
}
