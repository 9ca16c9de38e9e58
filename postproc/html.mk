# Embeds the report page in tprof. types.js holds only comments.
PAGE_SCRIPTS := $(filter-out %/types.js,$(sort $(wildcard postproc/html/script/*.js)))
PAGE_STYLES := $(patsubst %,postproc/html/style/%.css,theme controls layout table summary charts)

$(BUILD)/generated/report_page.inc: postproc/html/embed postproc/html/page.html $(PAGE_STYLES) \
		$(PAGE_SCRIPTS)
	@mkdir -p $(@D)
	sh $^ >$@

$(BUILD)/obj/postproc/html/html.o: $(BUILD)/generated/report_page.inc
