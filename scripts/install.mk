# Manual pages, installation and the source archive. docs/installing.md describes the targets.
PREFIX ?= /usr/local
INSTALL ?= install
VERSION := $(shell sed -n 's/.*define TPROF_VERSION "\(.*\)"/\1/p' common/base/cli.h)

MANUALS := tcollect.1 gensyms.1 tprof.1 tprof-trc.5 tprof-syms.5 tprof-store.5
# Static tools that scripts/build-target has made, for `tprof --via` to copy over.
VIA_ARCHES ?= $(patsubst $(BUILD)/%/bin/gensyms,%,$(wildcard \
	$(patsubst %,$(BUILD)/%/bin/gensyms,amd64 i386 arm64 armhf ppc64el s390x riscv64)))

.PHONY: man install install-target install-workstation uninstall dist
man: $(MANUALS:%=$(BUILD)/man/%)

define make_manual
@mkdir -p $(@D)
LC_ALL=C awk -v name=$(basename $(@F)) -v section=$(subst .,,$(suffix $@)) -v version=$(VERSION) \
	-v see_also='$(subst .1,(1),$(subst .5,(5),$(filter-out $(@F),$(MANUALS))))' -f $^ >$@
endef
$(BUILD)/man/%.1: scripts/lib/markdown-to-man.awk docs/%.md
	$(make_manual)
$(BUILD)/man/tprof-%.5: scripts/lib/markdown-to-man.awk docs/%-format.md docs/container.md
	$(make_manual)

# What each half installs, as SOURCE=DESTINATION under the prefix.
COMPLETIONS := share/bash-completion/completions
tool_files = $(BUILD)/bin/$(1)=bin/$(1) $(BUILD)/man/$(1).1=share/man/man1/$(1).1 \
	scripts/completion.bash=$(COMPLETIONS)/$(1)
TARGET_FILES := $(call tool_files,tcollect) $(call tool_files,gensyms) \
	include/tprof_jit.h=include/tprof_jit.h scripts/tcollect.service=lib/systemd/system/tcollect.service
WORKSTATION_FILES := $(call tool_files,tprof) \
	$(foreach page,$(filter %.5,$(MANUALS)),$(BUILD)/man/$(page)=share/man/man5/$(page)) \
	scripts/tprof-mode.el=share/emacs/site-lisp/tprof-mode.el \
	$(foreach page,$(wildcard README.md LICENSE docs/*.*),$(page)=share/doc/tprof/$(page)) \
	$(foreach file,$(VIA_ARCHES:%=%/bin/tcollect) $(VIA_ARCHES:%=%/bin/gensyms), \
		$(BUILD)/$(file)=lib/tprof/$(file))

source_of = $(foreach pair,$(1),$(firstword $(subst =, ,$(pair))))
destination_of = $(foreach pair,$(1),"$(DESTDIR)$(PREFIX)/$(lastword $(subst =, ,$(pair)))")
define install_file
$(INSTALL) -D -m $(if $(findstring bin/,$(lastword $(subst =, ,$(1)))),755,644) $(call source_of,$(1)) $(call destination_of,$(1))

endef

install: install-target install-workstation
install-target: $(call source_of,$(TARGET_FILES))
	$(foreach pair,$(TARGET_FILES),$(call install_file,$(pair)))
install-workstation: $(call source_of,$(WORKSTATION_FILES))
	$(foreach pair,$(WORKSTATION_FILES),$(call install_file,$(pair)))

uninstall:
	rm -f $(call destination_of,$(TARGET_FILES) $(WORKSTATION_FILES))
	rm -rf "$(DESTDIR)$(PREFIX)/lib/tprof" "$(DESTDIR)$(PREFIX)/share/doc/tprof"

# An unpacked archive has no git to say which files are sources.
dist:
	@mkdir -p $(BUILD)
	if [ -e .git ]; then git ls-files -z; else \
		find . -path ./build -prune -o -name __pycache__ -prune -o ! -type d -printf '%P\0'; fi | \
		LC_ALL=C sort -z | tar --null -T - --transform 's|^|tprof-$(VERSION)/|S' --owner=0 --group=0 \
		--numeric-owner -czf $(BUILD)/tprof-$(VERSION).tar.gz
	@echo $(BUILD)/tprof-$(VERSION).tar.gz
