// What is said of a photo wherever it is shown.

const SCALE_SOURCES = {
  review: "from a ruler",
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
    [
      "Slant",
      photo.slant_deg ? `${Math.round(photo.slant_deg)}°, corrected; the scale is the centre's` : null,
    ],
    ["Resolves", hasScale ? `${brief(photo.min_measurable_width_mm)} mm and wider` : null],
    ["Taken", timeText(photo.taken_at)],
    ["Position", hasPosition(photo) ? `${photo.latitude.toFixed(6)}, ${photo.longitude.toFixed(6)}` : null],
    ["Mask", photo.mask_source === "model" ? `model ${photo.model}` : photo.mask_source],
    ["Scheme", hasScale ? photo.severity_scheme : null],
    ["Inspected", timeText(photo.inspected_at)],
  ];
}

const photoWarnings = (photo) =>
  [
    photo.error,
    photo.hasLeft && "This photo is no longer in the source. Its figures are kept from an earlier run.",
    photo.fault && `Cracks may have gone unseen (${photo.fault.name}). ${photo.fault.advice}`,
    lacksScale(photo) && "No scale: figures are in pixels and have no grade, and fine cracks may not show.",
    isCoarse(photo) &&
      `Too coarse to measure a crack at the lowest limit, ${brief(survey.scheme.limits_mm[0])} mm.`,
    photo.scale_note && `Scale: ${photo.scale_note}`,
  ].filter(Boolean);

const photoHeading = (photo) => [html("span", {}, photo.path), " ", gradeBadge(photo.grade)];
