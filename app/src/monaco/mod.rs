//! Thin bindings to the Monaco editor, which `js/monaco.ts` puts in the global `monaco`.
//!
//! Lines and columns count from 1 here, as they do in Monaco.

mod decorations;

use std::cell::{Cell, RefCell};
use std::ops::RangeInclusive;
use std::rc::Rc;

use js_sys::{Function, Reflect};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;
use wavebolt_report::Severity;
use web_sys::HtmlElement;

pub use decorations::{Decoration, DecorationSet};

pub const LINE_HEIGHT: f64 = 19.0;
/// The parts of the margin, in Monaco's `MouseTargetType`.
const MARGIN_TARGETS: RangeInclusive<u32> = 2..=4;

#[wasm_bindgen]
extern "C" {
    type CodeEditor;
    type Model;

    #[wasm_bindgen(js_namespace = ["monaco", "editor"])]
    fn create(host: &HtmlElement, options: &JsValue) -> CodeEditor;
    #[wasm_bindgen(js_namespace = ["monaco", "editor"], js_name = setModelLanguage)]
    fn set_model_language(model: &Model, language: &str);
    #[wasm_bindgen(js_namespace = ["monaco", "editor"], js_name = setTheme)]
    pub fn set_theme(name: &str);
    #[wasm_bindgen(js_namespace = ["monaco", "editor"], js_name = setModelMarkers)]
    fn set_model_markers(model: &Model, owner: &str, markers: &JsValue);

    #[wasm_bindgen(method)]
    fn dispose(this: &CodeEditor);
    #[wasm_bindgen(method)]
    fn focus(this: &CodeEditor);
    #[wasm_bindgen(method, js_name = getModel)]
    fn model(this: &CodeEditor) -> Model;
    #[wasm_bindgen(method, js_name = getValue)]
    fn value(this: &CodeEditor, options: &JsValue) -> String;
    #[wasm_bindgen(method, js_name = setValue)]
    fn set_value(this: &CodeEditor, text: &str);
    #[wasm_bindgen(method, js_name = updateOptions)]
    fn update_options(this: &CodeEditor, options: &JsValue);
    #[wasm_bindgen(method, js_name = getScrollTop)]
    fn scroll_top(this: &CodeEditor) -> f64;
    #[wasm_bindgen(method, js_name = getTopForLineNumber)]
    fn top_of_line(this: &CodeEditor, line: u32) -> f64;
    #[wasm_bindgen(method, js_name = getPosition)]
    fn position(this: &CodeEditor) -> JsValue;
    #[wasm_bindgen(method, js_name = setScrollTop)]
    fn set_scroll_top(this: &CodeEditor, top: f64);
    #[wasm_bindgen(method, js_name = setScrollLeft)]
    fn set_scroll_left(this: &CodeEditor, left: f64);
    #[wasm_bindgen(method, js_name = setPosition)]
    fn set_position(this: &CodeEditor, position: &JsValue);
    #[wasm_bindgen(method, js_name = revealLineInCenterIfOutsideViewport)]
    fn reveal_line(this: &CodeEditor, line: u32);
    #[wasm_bindgen(method, js_name = getLayoutInfo)]
    fn layout(this: &CodeEditor) -> JsValue;

    #[wasm_bindgen(method, js_name = applyEdits)]
    fn apply_edits(this: &Model, edits: &JsValue);

    #[wasm_bindgen(method, js_name = deltaDecorations)]
    fn replace_decorations(this: &Model, old: Vec<String>, new: &JsValue) -> Vec<String>;
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Position {
    pub line_number: u32,
    pub column: u32,
}

/// Part of the text. Monaco clamps it to what is there.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Span {
    start_line_number: u32,
    start_column: u32,
    end_line_number: u32,
    end_column: u32,
}

impl Span {
    pub fn new(line: u32, start_column: u32, end_column: u32) -> Self {
        Self { start_line_number: line, start_column, end_line_number: line, end_column }
    }

    pub fn has_column(self, column: u32) -> bool {
        (self.start_column..=self.end_column).contains(&column)
    }

    pub fn line(line: u32) -> Self {
        Self::new(line, 1, 1 << 24)
    }
}

type Listener = Closure<dyn Fn(JsValue)>;

/// An editor, disposed of when dropped. Its listeners hear what the person does, never what we do.
pub struct Editor {
    raw: CodeEditor,
    host: HtmlElement,
    is_muted: Rc<Cell<bool>>,
    listeners: RefCell<Vec<Listener>>,
}

impl Editor {
    /// `options` is Monaco's `IStandaloneEditorConstructionOptions`, over those that all editors share.
    pub fn new(host: &HtmlElement, options: Value) -> Self {
        let mut all = json!({
            "automaticLayout": true,
            "fixedOverflowWidgets": true,
            "fontFamily": "ui-monospace, 'SF Mono', Menlo, Consolas, 'DejaVu Sans Mono', monospace",
            "fontSize": 12.5,
            "lineHeight": LINE_HEIGHT,
            "minimap": { "enabled": false },
            "guides": { "indentation": false },
            "folding": false,
            "hideCursorInOverviewRuler": true,
            "overviewRulerBorder": false,
            "scrollbar": { "verticalScrollbarSize": 9, "horizontalScrollbarSize": 9, "useShadows": false },
            "tabFocusMode": true,
            "tabSize": 2,
            "detectIndentation": false,
        });
        for (name, value) in options.as_object().into_iter().flatten() {
            all[name] = value.clone();
        }
        Self {
            raw: create(host, &to_js(&all)),
            host: host.clone(),
            is_muted: Rc::default(),
            listeners: RefCell::default(),
        }
    }

    pub fn text(&self) -> String {
        self.raw.value(&to_js(&json!({ "lineEnding": "\n", "preserveBOM": false })))
    }

    /// Leaves the selection and the scroll position alone if the text is the same.
    pub fn set_text(&self, text: &str) {
        if self.text() != text {
            self.quietly(|| self.raw.set_value(text));
        }
    }

    /// Changes the text from `old` to `new` by replacing only the lines between their common start and end.
    /// The rest keeps its colours and selection, and a small change to a long text stays cheap.
    /// Gives the lines that it has changed, and how far those after them have moved.
    pub fn patch_text(&self, old: &str, new: &str) -> (RangeInclusive<u32>, i32) {
        if old.is_empty() {
            // An insertion would push the cursor to the end.
            self.set_text(new);
            return (1..=u32::MAX, 0);
        }
        let is_same = |(a, b): &(&str, &str)| a == b;
        let size = |(line, _): (&str, &str)| line.len();
        let lines = |text| str::split_inclusive(text, '\n');
        let head: usize =
            lines(old).zip(lines(new)).take_while(is_same).filter(|(line, _)| line.ends_with('\n')).map(size).sum();
        let tail: usize = lines(&old[head..]).rev().zip(lines(&new[head..]).rev()).take_while(is_same).map(size).sum();
        let line_at = |offset: usize| old[..offset].matches('\n').count() as u32 + 1;
        let end_line_number = if tail == 0 { u32::MAX } else { line_at(old.len() - tail) };
        let range = Span { start_line_number: line_at(head), start_column: 1, end_line_number, end_column: 1 };
        let edits = json!([{ "range": range, "text": new[head..new.len() - tail] }]);
        self.quietly(|| self.raw.model().apply_edits(&to_js(&edits)));
        let [removed, added] = [old, new].map(|text| text[head..text.len() - tail].matches('\n').count() as i32);
        (range.start_line_number..=end_line_number, added - removed)
    }

    pub fn set_language(&self, language: &str) {
        set_model_language(&self.raw.model(), language);
    }

    pub fn width(&self) -> f64 {
        f64::from(self.host.client_width())
    }

    pub fn set_label(&self, label: &str) {
        self.raw.update_options(&to_js(&json!({ "ariaLabel": label })));
    }

    pub fn set_scroll_top(&self, top: f64) {
        self.quietly(|| self.raw.set_scroll_top(top));
    }

    pub fn set_scroll_left(&self, left: f64) {
        self.quietly(|| self.raw.set_scroll_left(left));
    }

    pub fn reveal_line(&self, line: u32) {
        self.raw.reveal_line(line);
    }

    pub fn move_cursor(&self, position: Position) {
        self.quietly(|| self.raw.set_position(&to_js(&position)));
        self.raw.reveal_line(position.line_number);
        self.raw.focus();
    }

    /// As Monaco last measured it. Asking the element would make the browser lay the page out.
    pub fn height(&self) -> f64 {
        field(&self.raw.layout(), &["height"]).unwrap_or(0.0)
    }

    /// The lines in view, if none is wrapped.
    pub fn visible_lines(&self) -> RangeInclusive<u32> {
        let line_at = |y: f64| (y / LINE_HEIGHT) as u32 + 1;
        line_at(self.raw.scroll_top())..=line_at(self.raw.scroll_top() + self.height())
    }

    /// Where in the window a line's top left corner is.
    pub fn corner_of(&self, line: u32) -> (f64, f64) {
        let bounds = self.host.get_bounding_client_rect();
        (bounds.left(), bounds.top() + self.raw.top_of_line(line) - self.raw.scroll_top())
    }

    pub fn decoration_set(&self) -> DecorationSet {
        DecorationSet::new(self.raw.model())
    }

    /// Underlines errors and warnings. Monaco shows these messages as plain text, not as Markdown.
    pub fn set_markers(&self, markers: &[(Span, Severity, String)]) {
        let marker = |(span, severity, message): &(Span, Severity, String)| {
            let mut marker = json!(span);
            marker["message"] = json!(message);
            marker["severity"] = json!(match severity {
                Severity::Error => 8,
                Severity::Warning => 4,
                Severity::Note => 2,
            });
            marker
        };
        set_model_markers(&self.raw.model(), "wavebolt", &to_js(&markers.iter().map(marker).collect::<Vec<_>>()));
    }

    pub fn on_edit(&self, handle: impl Fn() + 'static) {
        self.listen("onDidChangeModelContent", move |_| handle());
    }

    pub fn on_resize(&self, handle: impl Fn() + 'static) {
        self.listen("onDidLayoutChange", move |_| handle());
    }

    pub fn on_blur(&self, handle: impl Fn() + 'static) {
        self.listen("onDidBlurEditorText", move |_| handle());
    }

    pub fn on_scroll(&self, handle: impl Fn(f64) + 'static) {
        self.listen("onDidScrollChange", move |event| {
            if field(&event, &["scrollTopChanged"]) == Some(true) {
                handle(field(&event, &["scrollTop"]).unwrap_or(0.0));
            }
        });
    }

    pub fn on_scroll_sideways(&self, handle: impl Fn(f64) + 'static) {
        self.listen("onDidScrollChange", move |event| {
            // A change of width moves the position too, and is not the person's doing.
            if field(&event, &["scrollLeftChanged"]) == Some(true)
                && field(&event, &["scrollWidthChanged"]) == Some(false)
            {
                handle(field(&event, &["scrollLeft"]).unwrap_or(0.0));
            }
        });
    }

    /// Gives where the cursor has moved to, and whether a click moved it.
    pub fn on_cursor(&self, handle: impl Fn(Position, bool) + 'static) {
        self.listen("onDidChangeCursorPosition", move |event| {
            let is_click = field::<String>(&event, &["source"]).is_some_and(|source| source == "mouse");
            field(&event, &["position"]).into_iter().for_each(|position| handle(position, is_click));
        });
    }

    pub fn on_paste(&self, handle: impl Fn() + 'static) {
        self.listen("onDidPaste", move |_| handle());
    }

    /// Gives the line whose margin was clicked, or on which Enter was pressed.
    pub fn on_activate(&self, handle: impl Fn(u32) + Clone + 'static) {
        let (on_click, raw): (_, CodeEditor) = (handle.clone(), self.raw.clone().unchecked_into());
        self.listen("onMouseUp", move |event| {
            if field(&event, &["target", "type"]).is_some_and(|kind| MARGIN_TARGETS.contains(&kind)) {
                field(&event, &["target", "position", "lineNumber"]).into_iter().for_each(&on_click);
            }
        });
        self.listen("onKeyDown", move |event| {
            let is_in_text = field::<String>(&event, &["target", "className"])
                .is_some_and(|class| class.contains("edit-context") || class.contains("inputarea"));
            if is_in_text && field::<String>(&event, &["browserEvent", "key"]).is_some_and(|key| key == "Enter") {
                field(&raw.position(), &["lineNumber"]).into_iter().for_each(&handle);
            }
        });
    }

    /// Gives the place under the pointer, or `None` when it is over no line.
    pub fn on_pointer(&self, handle: impl Fn(Option<Position>) + Clone + 'static) {
        let on_leave = handle.clone();
        self.listen("onMouseLeave", move |_| on_leave(None));
        self.listen("onMouseMove", move |event| {
            let is_below_text = field(&event, &["target", "detail", "isAfterLines"]) == Some(true);
            handle(field(&event, &["target", "position"]).filter(|_| !is_below_text));
        });
    }

    fn listen(&self, event: &str, handle: impl Fn(JsValue) + 'static) {
        let is_muted = self.is_muted.clone();
        let listener = Listener::new(move |event| {
            if !is_muted.get() {
                handle(event);
            }
        });
        let subscribe: Function = Reflect::get(&self.raw, &event.into()).expect("an editor is an object").into();
        subscribe.call1(&self.raw, listener.as_ref()).expect("Monaco has this event");
        self.listeners.borrow_mut().push(listener);
    }

    fn quietly(&self, act: impl FnOnce()) {
        self.is_muted.set(true);
        act();
        self.is_muted.set(false);
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.is_muted.set(true);
        self.raw.dispose();
    }
}

/// Monaco counts columns in UTF-16 units.
pub fn utf16_width(text: &str) -> u32 {
    text.encode_utf16().count() as u32
}

fn to_js(value: &(impl Serialize + ?Sized)) -> JsValue {
    value.serialize(&serde_wasm_bindgen::Serializer::json_compatible()).expect("plain data always serializes")
}

fn field<T: DeserializeOwned>(object: &JsValue, path: &[&str]) -> Option<T> {
    let value = path.iter().try_fold(object.clone(), |value, &name| Reflect::get(&value, &name.into()).ok())?;
    serde_wasm_bindgen::from_value(value).ok()
}
