from crackdist.scale.sources import choose_scale, read_scale_facts


def find_scale(photo, settings, row=None):
    """By way of JSON, as a result folder keeps the facts."""
    facts = read_scale_facts(photo, settings.with_row(row).marker_search)
    return choose_scale(facts.model_validate_json(facts.as_json()), settings, row)
