// The pane that shows one photo and its cracks.

const SCALE_SOURCES = {
  table: "from the scale table",
  given: "as given",
  marker: "from a marker",
  geotiff: "from the GeoTIFF",
  distance: "from the distance",
  rectangle: "from a known rectangle",
  neighbour: "from an overlapping photo",
};

function photoFacts(photo) {
  const hasScale = photo.mm_per_px != null;
  const scaleSource = SCALE_SOURCES[photo.scale_source] ?? photo.scale_source;
  return [
    ["Size", photo.width_px && `${photo.width_px} × ${photo.height_px} px`],
    ["Scale", hasScale ? `${brief(photo.mm_per_px)} mm/px, ${scaleSource}` : null],
    ["Slant", photo.slant_deg ? `${Math.round(photo.slant_deg)}°, corrected; the scale is the centre's` : null],
    ["Resolves", hasScale ? `${brief(photo.min_measurable_width_mm)} mm and wider` : null],
    ["Taken", timeText(photo.taken_at)],
    ["Position", hasPosition(photo) ? `${photo.latitude.toFixed(6)}, ${photo.longitude.toFixed(6)}` : null],
    ["Mask", photo.mask_source === "model" ? `model ${photo.model}` : photo.mask_source],
    ["Scheme", hasScale ? photo.severity_scheme : null],
    ["Inspected", timeText(photo.inspected_at)],
  ];
}

function photoMessages({ photo, isWhole }) {
  const texts = [
    photo.error,
    photo.hasLeft && "This photo is no longer in the source. Its figures are kept from an earlier run.",
    photo.fault && `Cracks may have gone unseen (${photo.fault.name}). ${photo.fault.advice}`,
    photo.doubtful_count &&
      `${counted(photo.doubtful_count, "doubtful piece")}, in no total: decide by eye whether each is a crack.`,
    photo.scale_note && `Scale: ${photo.scale_note}`,
    !isWhole && "Part of this report is missing. Keep its folder whole, or run crackdist report again.",
    photo.status === "ok" &&
      !photo.pictures &&
      "No picture. To add it, run crackdist inspect again with --report.",
  ];
  return texts.filter(Boolean).map(message);
}

const photoHeading = (photo) => [html("span", {}, photo.path), " ", gradeBadge(photo.grade)];

class PhotoPane {
  constructor() {
    this.zoom = new Zoom(byId("viewer"), byId("viewer-buttons"), { onPick: (at) => this.pickCrack(at) });
    const overlaySwitch = byId("overlay-switch");
    overlaySwitch.onchange = () => byId("photo").classList.toggle("bare", !overlaySwitch.checked);
    document.addEventListener("keydown", (event) => {
      const isPlain = !(event.ctrlKey || event.metaKey || event.altKey);
      if (event.key === "o" && isPlain && !event.target.closest("#filters")) overlaySwitch.click();
    });
  }

  async show(photo) {
    this.wanted = photo;
    byId("photo").setAttribute("aria-busy", true);
    const view = photo && (await loadView(photo));
    if (this.wanted !== photo) return; // another was chosen meanwhile
    byId("photo").setAttribute("aria-busy", false);
    byId("photo").hidden = !view;
    if (!view) return;
    this.view = view;
    byId("photo-name").replaceChildren(...photoHeading(photo));
    byId("photo-facts").replaceChildren(...factItems(photoFacts(photo)));
    byId("photo-messages").replaceChildren(...photoMessages(view));
    byId("photo-body").hidden = photo.status !== "ok";
    if (photo.status !== "ok") return;
    this.showPicture(view);
    this.listCracks(view);
  }

  showPicture(view) {
    const { photo, pictures } = view;
    byId("viewer").replaceChildren(...overlayLayers(view));
    byId("viewer").style.aspectRatio = clamp(photo.width_px / photo.height_px, 1, 2);
    byId("legend").replaceChildren(...legendItems(photo));
    const reduction = pictures?.overview.reduction;
    byId("viewer-hint").textContent =
      "Zoom: wheel or + −. Move: drag or arrows. Overlay: O." +
      (reduction > 1 ? ` Kept at 1/${reduction} size; close-ups have every pixel.` : "");
    this.zoom.cover(photoBox(photo), 100);
  }

  listCracks({ photo, cracks }) {
    if (!cracks.length) {
      byId("crack-table").replaceChildren();
      byId("crack").replaceChildren(photo.pieceCount || photo.fault ? "" : html("h3", {}, "No cracks found"));
      return;
    }
    this.table = new ListTable(byId("crack-table"), {
      label: "Cracks",
      columns: crackColumns(photo),
      sortTitle: "Severity",
      onSelect: (crack, options) => this.showCrack(crack, options),
    });
    this.table.setRows(cracks);
    this.table.select(cracks[0]);
  }

  showCrack(crack, { keepsView = false } = {}) {
    const [x, y] = [crack.widest_x_px, crack.widest_y_px];
    byId("crack").replaceChildren(...crackPanel(this.view, crack));
    byId("viewer")
      .querySelector(".highlight")
      .replaceChildren(
        svg("path", { d: cracksPath([crack]) }),
        svg("circle", { cx: x, cy: y }),
        crackLabel(this.view.photo, crack),
      );
    if (keepsView) this.zoom.subject = null;
    else this.zoom.follow({ x, y });
  }

  pickCrack(at) {
    const crack = this.zoom.nearest(at, this.view.cracks, (each) => each.branches.flat());
    if (crack) this.table.select(crack, { keepsView: true });
  }
}
