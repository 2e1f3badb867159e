//! A source plugin in Rust, with no crates: `squares://?rows=N`. It builds Arrow arrays of its own
//! and hands them over through the Arrow C data interface.
//!
//!     rustc --edition 2021 --crate-type cdylib -O squares.rs -o squares.so $(pkg-config --libs weir)

use std::ffi::c_void;
use std::mem::size_of;
use std::os::raw::{c_char, c_int};
use std::ptr::{null, null_mut};

const BATCH_ROWS: i64 = 4096;
const WEIR_ABI: u32 = 1;
const WEIR_OPTION_INTEGER: c_int = 5;
const WEIR_FAILED: c_int = 0;
const WEIR_MORE: c_int = 1;
const WEIR_DONE: c_int = 2;

type Text = *const c_char;
type Opaque = *mut c_void;
type Error = *mut Opaque;

const fn text(bytes: &'static [u8]) -> Text {
    bytes.as_ptr().cast()
}

#[repr(C)]
struct ArrowSchema {
    format: Text,
    name: Text,
    metadata: Text,
    flags: i64,
    n_children: i64,
    children: *const *const ArrowSchema,
    dictionary: *const ArrowSchema,
    release: Option<unsafe extern "C" fn(*mut ArrowSchema)>,
    private_data: Opaque,
}

#[repr(C)]
struct ArrowArray {
    length: i64,
    null_count: i64,
    offset: i64,
    n_buffers: i64,
    n_children: i64,
    buffers: *const *const c_void,
    children: *const *const ArrowArray,
    dictionary: *const ArrowArray,
    release: Option<unsafe extern "C" fn(*mut ArrowArray)>,
    private_data: Opaque,
}

#[repr(C)]
struct WeirOption {
    name: Text,
    kind: c_int,
    flags: u32,
    offset: usize,
    fallback: Text,
    choices: Text,
    aliases: Text,
    help: Text,
    group: *const WeirOption,
}

#[repr(C)]
struct WeirSourceRequest {
    context: Opaque,
    config: *const i64,
}

// Tables start with their size, so each is declared only as far as it is used.
#[repr(C)]
struct WeirSourceClass {
    size: usize,
    options: *const WeirOption,
    config_size: usize,
    open: unsafe extern "C" fn(*const WeirSourceRequest, Error) -> *mut Source,
    schema: unsafe extern "C" fn(*mut Source) -> Opaque,
    hint_and_next_split: [usize; 2],
    read: unsafe extern "C" fn(*mut Source, Opaque, *mut Opaque, Error) -> c_int,
    free_split_and_interrupt: [usize; 2],
    close: unsafe extern "C" fn(*mut Source),
}

#[repr(C)]
struct WeirPlugin {
    size: usize,
    name: Text,
    aliases: Text,
    summary: Text,
    flags: u32,
    schemes: Text,
    for_formats: [usize; 4],
    source: *const WeirSourceClass,
}

#[repr(C)]
pub struct WeirModule {
    abi: u32,
    plugins: *const *const WeirPlugin,
}

extern "C" {
    fn weir_arrow_importer_new(schema: *const ArrowSchema, error: Error) -> Opaque;
    fn weir_arrow_importer_schema(importer: Opaque) -> Opaque;
    fn weir_arrow_import_batch(importer: Opaque, array: *const ArrowArray, error: Error) -> Opaque;
    fn weir_arrow_importer_free(importer: Opaque);
}

struct Source {
    importer: Opaque,
    next: i64,
    rows: i64,
}

// weir copies what it imports, so the structs borrow from the stack and own nothing.
unsafe extern "C" fn release_schema(schema: *mut ArrowSchema) {
    (*schema).release = None;
}

unsafe extern "C" fn release_array(array: *mut ArrowArray) {
    (*array).release = None;
}

fn field(format: Text, name: Text, children: &[*const ArrowSchema]) -> ArrowSchema {
    ArrowSchema {
        format,
        name,
        metadata: null(),
        flags: 0,
        n_children: children.len() as i64,
        children: children.as_ptr(),
        dictionary: null(),
        release: Some(release_schema),
        private_data: null_mut(),
    }
}

fn array(length: usize, buffers: &[*const c_void], children: &[*const ArrowArray]) -> ArrowArray {
    ArrowArray {
        length: length as i64,
        null_count: 0,
        offset: 0,
        n_buffers: buffers.len() as i64,
        n_children: children.len() as i64,
        buffers: buffers.as_ptr(),
        children: children.as_ptr(),
        dictionary: null(),
        release: Some(release_array),
        private_data: null_mut(),
    }
}

unsafe extern "C" fn open(request: *const WeirSourceRequest, error: Error) -> *mut Source {
    let n = field(text(b"l\0"), text(b"n\0"), &[]);
    let square = field(text(b"l\0"), text(b"square\0"), &[]);
    let columns: [*const ArrowSchema; 2] = [&n, &square];
    let importer = weir_arrow_importer_new(&field(text(b"+s\0"), null(), &columns), error);
    if importer.is_null() {
        return null_mut();
    }
    Box::into_raw(Box::new(Source { importer, next: 0, rows: *(*request).config }))
}

unsafe extern "C" fn schema(source: *mut Source) -> Opaque {
    weir_arrow_importer_schema((*source).importer)
}

unsafe extern "C" fn read(source: *mut Source, _: Opaque, out: *mut Opaque, error: Error) -> c_int {
    let source = &mut *source;
    let end = source.rows.min(source.next + BATCH_ROWS);
    let numbers: Vec<i64> = (source.next..end).collect();
    let squares: Vec<i64> = numbers.iter().map(|n| n * n).collect();
    source.next = end;

    let buffers = [[null(), numbers.as_ptr().cast()], [null(), squares.as_ptr().cast()]];
    let columns = [array(numbers.len(), &buffers[0], &[]), array(numbers.len(), &buffers[1], &[])];
    let children: [*const ArrowArray; 2] = [&columns[0], &columns[1]];
    let no_nulls = [null()];
    *out = weir_arrow_import_batch(source.importer, &array(numbers.len(), &no_nulls, &children), error);
    match (*out).is_null() {
        true => WEIR_FAILED,
        false if end < source.rows => WEIR_MORE,
        false => WEIR_DONE,
    }
}

unsafe extern "C" fn close(source: *mut Source) {
    weir_arrow_importer_free(Box::from_raw(source).importer);
}

const END: WeirOption = WeirOption {
    name: null(),
    kind: 0,
    flags: 0,
    offset: 0,
    fallback: null(),
    choices: null(),
    aliases: null(),
    help: null(),
    group: null(),
};

const OPTIONS: &[WeirOption] = &[
    WeirOption {
        name: text(b"rows\0"),
        kind: WEIR_OPTION_INTEGER,
        fallback: text(b"10\0"),
        help: text(b"How many rows to give\0"),
        ..END
    },
    END,
];

const PLUGIN: &WeirPlugin = &WeirPlugin {
    size: size_of::<WeirPlugin>(),
    name: text(b"squares\0"),
    aliases: null(),
    summary: text(b"Numbers and their squares\0"),
    flags: 0,
    schemes: text(b"squares\0"),
    for_formats: [0; 4],
    source: &WeirSourceClass {
        size: size_of::<WeirSourceClass>(),
        options: OPTIONS.as_ptr(),
        config_size: size_of::<i64>(),
        open,
        schema,
        hint_and_next_split: [0; 2],
        read,
        free_split_and_interrupt: [0; 2],
        close,
    },
};

const PLUGINS: &[*const WeirPlugin] = &[PLUGIN, null()];
const MODULE: &WeirModule = &WeirModule { abi: WEIR_ABI, plugins: PLUGINS.as_ptr() };

#[no_mangle]
pub extern "C" fn weir_module() -> *const WeirModule {
    MODULE
}
