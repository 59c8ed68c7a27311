// The pane that shows one photo and its cracks.

const crackPanel = (view, crack) => [
  crackHeading(crack),
  closeUp(view, crack),
  widthProfile(view.photo, crack),
  html("dl", { class: "facts" }, factItems(crackFacts(view.photo, crack))),
];

function photoMessages({ photo, isWhole }) {
  const texts = [
    ...photoWarnings(photo),
    photo.doubtful_count &&
      `${counted(photo.doubtful_count, "doubtful piece")}, in no total: decide by eye whether each is a crack.`,
    !isWhole && "Part of this report is missing. Keep its folder whole, or run crackdist report again.",
    photo.status === "ok" &&
      !photo.pictures &&
      "No picture. To add it, run crackdist inspect again with --report.",
  ];
  return texts.filter(Boolean).map(message);
}

class PhotoPane {
  constructor() {
    this.zoom = new Zoom(byId("viewer"), byId("viewer-buttons"), {
      onPick: (at) => this.pickCrack(at),
      onChange: () => this.finer?.follow(this.zoom),
    });
    overlayControls(byId("photo"));
  }

  async show(photo, crackId) {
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
    this.listCracks(view, crackId);
  }

  showPicture(view) {
    const { photo, pictures } = view;
    byId("viewer").replaceChildren(...overlayLayers(view));
    this.finer = pictures?.zoom && new FinerPictures(pictures, byId("viewer").firstChild);
    byId("viewer").style.aspectRatio = clamp(photo.width_px / photo.height_px, 1, 2);
    byId("legend").replaceChildren(...legendItems(photo));
    const reduction = pictures?.overview.reduction;
    byId("viewer-hint").textContent =
      "Zoom: wheel, pinch or + −. Move: drag or arrows. Overlay: O." +
      (reduction > 1 && !this.finer ? ` Kept at 1/${reduction} size; close-ups have every pixel.` : "");
    this.zoom.cover(photoBox(photo), 100);
  }

  listCracks({ photo, cracks }, crackId) {
    if (!cracks.length) {
      byId("crack-table").replaceChildren();
      byId("crack").replaceChildren(
        photo.pieceCount || photo.fault || isCoarse(photo) ? "" : html("h3", {}, "No cracks found"),
      );
      return;
    }
    this.table = new ListTable(byId("crack-table"), {
      label: "Cracks",
      columns: crackColumns(photo),
      sortTitle: "Severity",
      onSelect: (crack, options) => this.showCrack(crack, options),
    });
    this.table.setRows(cracks);
    this.table.select(cracks.find((crack) => crack.crack_id === crackId) ?? cracks[0]);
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
