//! Golly's extended RLE. Golly's hexagonal neighbourhood lacks the other diagonal than ours, so its
//! coordinates are `x = q + r` and `y = r`.

mod header;
mod read;
mod runs;
mod write;

pub(super) use header::{is_runs, starts_header};
pub(super) use read::read;
pub(super) use write::{Writer, is_beyond_golly, write};

#[cfg(test)]
mod tests {
    use crate::format::stream::ByteStream;
    use crate::stencil::engine::Engine;
    use crate::stencil::tuning::Tuning;
    use crate::{Floor, Options, State};

    #[test]
    fn chunks_may_end_anywhere() {
        let text = "#C caf\u{e9}\r\n#CXRLE Pos=-70,3 Gen=12\r\nx = 1, y = 1, rule = B24/S3H\r\n130o2b\r\n1\r\n1o12$\u{a0}bo! 3o";
        let tiles = (-73..57).chain(59..70).map(|q| (q, 3)).chain([(-84, 15)]);
        let expected = State::new(Floor::from_tiles(tiles).unwrap(), "B24/S3H".parse().unwrap(), 12);
        for chunk_bytes in 4..=text.len() + 1 {
            let engine = Engine {
                tuning: Tuning { chunk_bytes, ..Tuning::default() },
                ..Engine::new(&Options::default()).unwrap()
            };
            let read = |text: &str| {
                let input = ByteStream::new(text.as_bytes(), &engine.budget).unwrap();
                crate::format::load::collect(&engine, |sink| super::read(input, None, sink, &engine))
                    .map(|loaded| loaded.state)
            };
            assert_eq!(read(text).unwrap(), expected, "chunks of {chunk_bytes}");
            assert_eq!(
                read(&text.replace("12$", "12 $")).unwrap_err().line_and_column(),
                Some((6, 6)),
                "chunks of {chunk_bytes}"
            );
        }
    }
}
