//! Pictures, decoded again.

mod support;

use std::path::Path;

use hexfloor::render::{self, Colour, Size, Style};
use hexfloor::{Count, Floor, Hex, Options, State};
use support::*;

const BLACK: [u8; 3] = [0, 0, 0];
const WHITE: [u8; 3] = [255, 255, 255];
const RED: [u8; 3] = [255, 0, 0];

fn style(size: Size) -> Style {
    let mut style = Style::default();
    (style.size, style.black, style.white, style.grout) = (size, Colour(BLACK), Colour(WHITE), Colour([0, 255, 0]));
    style
}

fn draw(start: impl Into<State>, days: &str, style: &Style, name: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    render::draw(start, &days.parse().unwrap(), style, folder.path().join(name), &Options::default(), |_| {}).unwrap();
    std::fs::read(folder.path().join(name)).unwrap()
}

#[derive(Clone)]
struct Picture {
    width: usize,
    pixels: Vec<[u8; 3]>,
}

impl Picture {
    fn from_png(bytes: &[u8]) -> Picture {
        let mut decoder = png::Decoder::new(std::io::Cursor::new(bytes));
        decoder.set_transformations(png::Transformations::EXPAND);
        let mut reader = decoder.read_info().unwrap();
        let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
        let width = reader.next_frame(&mut pixels).unwrap().width as usize;
        Picture { width, pixels: pixels.as_chunks().0.to_vec() }
    }

    /// What a viewer shows after each frame, and for how many hundredths of a second.
    fn from_gif(bytes: &[u8]) -> Vec<(Picture, u16)> {
        let mut options = gif::DecodeOptions::new();
        options.set_color_output(gif::ColorOutput::RGBA);
        let mut decoder = options.read_info(bytes).unwrap();
        assert_eq!(decoder.repeat(), gif::Repeat::Infinite);
        let width = usize::from(decoder.width());
        let mut shown = Picture { width, pixels: vec![RED; width * usize::from(decoder.height())] };
        let mut frames = Vec::new();
        while let Some(frame) = decoder.read_next_frame().unwrap() {
            let [left, top, across] = [frame.left, frame.top, frame.width].map(usize::from);
            for (at, &[red, green, blue, _]) in
                frame.buffer.as_chunks().0.iter().enumerate().filter(|(_, pixel)| pixel[3] != 0)
            {
                shown.pixels[(top + at / across) * width + left + at % across] = [red, green, blue];
            }
            frames.push((shown.clone(), frame.delay));
        }
        frames
    }

    fn size(&self) -> (usize, usize) {
        (self.width, self.pixels.len() / self.width)
    }

    fn at(&self, (x, y): (f64, f64)) -> [u8; 3] {
        self.pixels[y as usize * self.width + x as usize]
    }

    /// Left, top, right and bottom of the pixels that `matches` accepts.
    fn bounds(&self, matches: impl Fn([u8; 3]) -> bool) -> [f64; 4] {
        let found = (0..self.pixels.len())
            .filter(|&at| matches(self.pixels[at]))
            .map(|at| ((at % self.width) as f64, (at / self.width) as f64));
        found.fold([f64::MAX, f64::MAX, 0.0, 0.0], |[left, top, right, bottom], (x, y)| {
            [left.min(x), top.min(y), right.max(x + 1.0), bottom.max(y + 1.0)]
        })
    }
}

/// A tile's centre in tile widths: east is right and north is up.
fn centre(tile: Hex) -> (f64, f64) {
    (tile.q as f64 + tile.r as f64 / 2.0, tile.r as f64 * 3f64.sqrt() / 2.0)
}

fn lopsided() -> Floor {
    Floor::from_tiles([(-3, 0), (5, 0), (4, -3), (3, -3), (-2, 2), (1, 1)]).unwrap()
}

/// Checks all tiles near the reference tile, which the mark locates.
fn assert_shows(picture: &Picture, floor: &Floor, scale: f64) {
    let [left, top, right, bottom] = picture.bounds(|pixel| pixel == RED);
    for tile in (-3..=2)
        .flat_map(|r| (-3..=5).map(move |q| Hex::new(q, r)))
        .filter(|&tile| (-3.0..=5.0).contains(&centre(tile).0))
    {
        let (x, y) = ((left + right) / 2.0 + centre(tile).0 * scale, (top + bottom) / 2.0 + centre(tile).1 * scale);
        // Only a pointy-topped hexagon reaches half a width up and down.
        for down in [-0.49, 0.49] {
            assert_eq!(picture.at((x, y + down * scale)), if floor.is_black(tile) { BLACK } else { WHITE }, "{tile:?}");
        }
        assert_eq!(picture.at((x + scale / 2.0, y)), [0, 255, 0], "grout east of {tile:?}");
    }
}

fn marked() -> Style {
    let mut style = style(Size::Exact(900, 700));
    style.mark = Some(Colour(RED));
    style
}

/// Pixels a tile, in a picture of the lopsided floor.
fn scale_of(picture: &Picture) -> f64 {
    let [left, _, right, _] = picture.bounds(|pixel| pixel == BLACK);
    // From one end of its middle row to the other are nine tiles, less the grout.
    (right - left + 1.0) / 8.95
}

#[test]
fn a_png_has_its_tiles_where_they_belong() {
    let picture = Picture::from_png(&draw(lopsided(), "0", &marked(), "floor.png"));
    assert_eq!(picture.size(), (900, 700));
    assert_shows(&picture, &lopsided(), scale_of(&picture));
    assert!(picture.pixels.iter().any(|&[red, green, _]| red == 0 && (40..215).contains(&green)), "edges are smooth");
}

#[test]
fn a_gif_keeps_one_view_and_shows_every_day() {
    // The floor only shrinks, so day 0 decides the view.
    let start = State::new(lopsided(), "B/S1H".parse().unwrap(), 0);
    let mut style = marked();
    style.frames_per_second = 25;
    let frames = Picture::from_gif(&draw(start.clone(), "0..2", &style, "floor.gif"));
    assert_eq!(
        frames.iter().map(|(picture, delay)| (picture.size(), *delay)).collect::<Vec<_>>(),
        [((900, 700), 4); 3]
    );
    for (day, (picture, _)) in (0..).zip(&frames) {
        assert_shows(picture, &by_reference(&start, day), scale_of(&frames[0].0));
    }
}

#[test]
fn a_growing_animation_ends_as_the_last_days_picture() {
    let start = State::new(lopsided(), "B1/S1H".parse().unwrap(), 0);
    for (size, days) in [(400, "0..30"), (100, "0..90:3")] {
        let frames = Picture::from_gif(&draw(start.clone(), days, &style(Size::Longest(size)), "floor.gif"));
        let last_day = days.parse::<hexfloor::Days>().unwrap().last().to_string();
        let still = Picture::from_png(&draw(start.clone(), &last_day, &style(Size::Longest(size)), "floor.png"));
        assert_eq!((frames.len(), frames[30].0.size()), (31, still.size()));
        // Rounding may differ by one shade.
        assert!(
            frames[30]
                .0
                .pixels
                .as_flattened()
                .iter()
                .zip(still.pixels.as_flattened())
                .all(|(a, b)| a.abs_diff(*b) <= 25)
        );
    }
}

#[test]
fn density_has_the_right_shade_and_proportions() {
    // A rhombus with every fourth tile black.
    let floor = Floor::from_tiles((0..1000).flat_map(|r| (0..250).map(move |q| (4 * q + r % 4, r)))).unwrap();
    let picture = Picture::from_png(&draw(floor, "0", &style(Size::Exact(160, 160)), "floor.png"));
    let [left, top, right, bottom] = picture.bounds(|pixel| pixel[0] < 225);
    assert!(((right - left) / (bottom - top) - 3f64.sqrt()).abs() < 0.05);
    assert!(picture.at((80.0, 80.0))[0].abs_diff(191) <= 4, "{:?}", picture.at((80.0, 80.0)));
    // It leans: later rows lie further east.
    assert_eq!([(left + 9.0, bottom - 3.0), (right - 9.0, top + 3.0)].map(|at| picture.at(at)), [WHITE; 2]);
}

#[test]
fn empty_and_far_flung_floors_are_drawn() {
    let far = Floor::from_tiles([(Hex::LIMIT, Hex::LIMIT), (-Hex::LIMIT, -Hex::LIMIT)]).unwrap();
    let alone_far_away = Floor::from_tiles([(Hex::LIMIT, -Hex::LIMIT / 3)]).unwrap();
    for (floor, has_black) in [(Floor::new(), false), (far, true), (alone_far_away, true)] {
        let style = style(Size::Longest(64));
        assert_eq!(
            Picture::from_png(&draw(floor.clone(), "0", &style, "floor.png")).pixels.contains(&BLACK),
            has_black
        );
        assert_eq!(
            Picture::from_gif(&draw(floor.clone(), "0", &style, "floor.gif"))[0].0.pixels.contains(&BLACK),
            has_black
        );
        roxmltree::Document::parse(&String::from_utf8(draw(floor, "0", &style, "floor.svg")).unwrap()).unwrap();
    }
}

const HOSTILE: &str = "<script>&\"]]>\u{1b}\u{ffff}";
const HOSTILE_AS_TEXT: &str = "<script>&\"]]>\\x1b\\u{ffff}";

#[test]
fn an_svg_has_its_tiles_where_they_belong_and_its_title_as_text() {
    let mut style = marked();
    style.title = HOSTILE.to_owned();
    let svg = String::from_utf8(draw(lopsided(), "0", &style, "floor.svg")).unwrap();
    let svg = roxmltree::Document::parse(&svg).unwrap();
    let named = |name: &'static str| svg.descendants().filter(move |node| node.has_tag_name(name));
    assert_eq!(named("title").next().unwrap().text(), Some(HOSTILE_AS_TEXT));
    let place = |node: roxmltree::Node, names: [&str; 2]| {
        names.map(|name| node.attribute(name).unwrap().parse::<f64>().unwrap())
    };
    let mark = place(named("circle").next().unwrap(), ["cx", "cy"]);
    let tiles: Vec<_> = named("use")
        .filter(|node| node.attribute("href") == Some("#tile"))
        .map(|node| place(node, ["x", "y"]))
        .collect();
    let scale = (tiles[3][0] - tiles[2][0]) / 8.0;
    assert_eq!(tiles.len(), 6);
    for ([x, y], (east, down)) in tiles.into_iter().zip(lopsided().tiles().map(centre)) {
        assert!(scale > 50.0 && (x - mark[0] - east * scale).hypot(y - mark[1] - down * scale) < 0.1);
    }
}

#[test]
fn a_plot_has_labelled_axes_and_a_rising_line() {
    let folder = tempfile::tempdir().unwrap();
    let texts_and_line = |counts: &[Count], path: &Path| {
        let mut chart = hexfloor::internal::Chart::new(counts.len());
        chart.add(counts.iter().copied());
        chart.save(HOSTILE, path).unwrap();
        let svg = std::fs::read_to_string(path).unwrap();
        let svg = roxmltree::Document::parse(&svg).unwrap();
        let texts: Vec<String> = svg
            .descendants()
            .filter(|node| node.has_tag_name("text"))
            .map(|node| node.text().unwrap_or("").trim().into())
            .collect();
        let line = svg.descendants().filter_map(|node| node.attribute("points")).next_back().unwrap();
        (
            texts,
            line.split_whitespace()
                .map(|point| point.split_once(',').unwrap().1.parse().unwrap())
                .collect::<Vec<i32>>(),
        )
    };
    let path = folder.path().join("plot.svg");
    let (texts, heights) =
        texts_and_line(&(0..=100).map(|day| Count { day, black: 20 * day }).collect::<Vec<_>>(), &path);
    assert!(
        ["Day", "Black tiles", "100", "2000", HOSTILE_AS_TEXT].iter().all(|text| texts.contains(&text.to_string())),
        "{texts:?}"
    );
    assert!(heights.len() == 101 && heights.is_sorted_by(|a, b| a > b));
    for days in
        [&[][..], &[0], &[0, 1_000_000_000_000_000_000], &[999_999_999_999_999_999], &[1 << 59, (1 << 59) + (1 << 31)]]
    {
        let counts: Vec<Count> = days.iter().map(|&day| Count { day, black: 0 }).collect();
        assert!(texts_and_line(&counts, &path).0.contains(&"Black tiles".to_owned()));
    }
    for (first, more) in itertools::iproduct!([1_000_000_000_000, 999_999_999_999_000_000], [1, 7, 1000]) {
        let counts = [first, first + more].map(|day| Count { day, black: 1 });
        let days: Vec<u64> = texts_and_line(&counts, &path)
            .0
            .iter()
            .filter_map(|text| hexfloor::parse_number(text).ok())
            .filter(|&day| day > 1)
            .collect();
        assert!(
            days.len() > 1
                && days.is_sorted_by(|a, b| a < b)
                && days.iter().all(|day| (first..=first + more).contains(day)),
            "{days:?}"
        );
    }
}

#[test]
fn a_picture_in_memory_is_what_a_file_holds() {
    use render::PictureFormat::{Gif, Png, Svg};
    let (folder, start) = (tempfile::tempdir().unwrap(), example());
    for (format, name) in [(Png, "a.png"), (Svg, "a.svg"), (Gif, "a.gif")] {
        let (path, style, options) = (folder.path().join(name), Style::default(), Options::default());
        render::draw(start.clone(), &"0".parse().unwrap(), &style, &path, &options, |_| {}).unwrap();
        assert!(
            render::picture(&start.floor, format, &style, &options).unwrap() == std::fs::read(path).unwrap(),
            "{name}"
        );
    }
}

fn window(centre: Hex, width: u64) -> Style {
    let mut style = style(Size::Exact(200, 100));
    (style.centre, style.width) = (centre, Some(width));
    style
}

#[test]
fn a_window_shows_the_same_tiles_wherever_it_lies_and_whatever_is_outside() {
    let floor = on_day(example(), 200).floor;
    let picture = Picture::from_png(&draw(floor.clone(), "0", &window(Hex::new(30, -50), 20), "a.png"));
    for (q, r) in itertools::iproduct!(-7..=7, -5..=5) {
        let (x, y) = (100 + 10 * q + 5 * r, 50.0 + 8.66 * r as f64);
        let Some(x) = usize::try_from(x).ok().filter(|&x| x < 200) else { continue };
        assert_eq!(
            picture.pixels[y as usize * 200 + x],
            if floor.is_black(Hex::new(30 + q, r - 50)) { BLACK } else { WHITE }
        );
    }
    let (q, r) = (1 << 60, -1 << 59);
    let far = Floor::from_tiles(moved(&floor, q, r).chain(floor.tiles())).unwrap();
    for (width, name) in itertools::iproduct!([20, 150], ["a.png", "a.gif"]) {
        assert!(
            draw(far.clone(), "0", &window(Hex::new(30 + q, r - 50), width), name)
                == draw(floor.clone(), "0", &window(Hex::new(30, -50), width), name)
        );
    }
    assert!(draw(floor, "0", &window(Hex::ORIGIN, 8), "a.svg").len() < 5000);
}

#[test]
fn a_following_view_keeps_a_ship_in_place_and_a_growing_floor_large() {
    let mut style = style(Size::Exact(120, 100));
    style.follow = true;
    let ship = read("x = 5, y = 3, rule = B2456/S245H\n2o$2b2o$2bobo!").unwrap();
    let frames = Picture::from_gif(&draw(ship, "0..9e17:9e16", &style, "a.gif"));
    assert!(
        frames.len() == 11
            && frames[0].0.pixels.contains(&BLACK)
            && frames.iter().all(|frame| frame.0.pixels == frames[0].0.pixels)
    );

    // It starts with hexagons and ends with shading, so the palette changes on the way.
    for (day, (picture, _)) in Picture::from_gif(&draw(example(), "0..400:5", &style, "a.gif")).into_iter().enumerate()
    {
        let dark = (0..picture.pixels.len()).filter(|&at| picture.pixels[at][1] < 200);
        let (top, bottom) = (dark.clone().min().unwrap() / 120, dark.max().unwrap() / 120);
        assert!(top > 0 && bottom < 99 && bottom - top > 20, "frame {day}: {top} to {bottom}");
    }
}

#[test]
fn a_caption_changes_with_the_day_and_the_last_frame_pauses() {
    let mut style = window(Hex::new(999, 999), 20);
    (style.caption, style.pause) = (true, std::time::Duration::from_secs(2));
    let frames = Picture::from_gif(&draw(example(), "0..2", &style, "a.gif"));
    assert_eq!(
        frames.iter().map(|frame| (frame.0.pixels.len(), frame.1)).collect::<Vec<_>>(),
        [10, 10, 210].map(|delay| (20_000, delay))
    );
    let (floors, captions): (Vec<_>, Vec<_>) = frames.iter().map(|frame| frame.0.pixels.split_at(82 * 200)).unzip();
    assert!(floors[0] == floors[2] && captions[0] != captions[1] && captions[1] != captions[2]);
    assert!(frames[2].0.pixels == Picture::from_png(&draw(example(), "2", &style, "a.png")).pixels);
    assert!(
        String::from_utf8(draw(example(), "100", &style, "a.svg")).unwrap().contains(">day 100, 2 208 black</text>")
    );
}
