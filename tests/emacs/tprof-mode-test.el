;;; tprof-mode-test.el --- Tests of tprof-mode  -*- lexical-binding: t -*-

;;; Commentary:

;; tests/e2e/emacs.bats runs these in a folder that holds run.trc, a profile of matmul.c.

;;; Code:

(require 'ert)
(require 'tprof-mode)

(defun tprof-test-line ()
  "Return the current line's text."
  (buffer-substring-no-properties (line-beginning-position) (line-end-position)))

(defun tprof-test-face-at (line)
  "Return the highlight of LINE in the current buffer."
  (save-excursion
    (goto-char (point-min))
    (forward-line (1- line))
    (get-char-property (point) 'face)))

(defun tprof-test-report (text)
  "Select a new report buffer that holds TEXT."
  (pop-to-buffer (generate-new-buffer "report"))
  (insert text)
  (goto-char (point-min))
  (tprof-mode))

(ert-deftest tprof-parses-names-with-colons ()
  (should (equal (tprof-parse-line "/src/a\\x3ab.cc:ns::f<x::y>(int):12:3.50")
                 (tprof--entry "/src/a:b.cc" "ns::f<x::y>(int)" 12 3.5)))
  (should (equal (tprof-parse-line "\ufeff/é.c:label:7:8:100\r")
                 (tprof--entry "/é.c" "label:7" 8 100)))
  (should-not (tprof-parse-line ""))
  (should-not (tprof-parse-line "tprof: warning: 3 samples were lost")))

(ert-deftest tprof-visits-the-hottest-line-of-a-trace ()
  (tprof "run.trc")
  (should (eq major-mode 'tprof-mode))
  (tprof-visit)
  (should (string-suffix-p "/matmul.c" buffer-file-name))
  (should (string-match-p "/\\* \\(hot\\|terms\\) \\*/" (tprof-test-line)))
  (should (eq (tprof-test-face-at (line-number-at-pos)) 'tprof-hot))
  (should-not (tprof-test-face-at 1)))

(ert-deftest tprof-reports-a-failure ()
  (should (string-match-p "absent.trc" (cadr (should-error (tprof "absent.trc"))))))

(ert-deftest tprof-steps-highlights-and-clears ()
  (write-region "one\ntwo\nthree\nfour\n" nil "moved.c")
  (let ((tprof-path-map `(("/built" . ,default-directory))))
    (tprof-test-report "/built/moved.c:f:3:90.00\n/built/moved.c:g:1:3.00\n/built/moved.c:h:1:3.00
/built/moved.c:g:4:1.00\n")
    (next-error)
    (should (equal (with-current-buffer (window-buffer) (tprof-test-line)) "three"))
    (next-error)
    (set-buffer (window-buffer))
    (should (equal (tprof-test-line) "one"))
    (should (equal (mapcar #'tprof-test-face-at '(1 2 3 4)) '(tprof-hot nil tprof-hot tprof-warm)))
    (tprof-clear)
    (should (equal (mapcar #'tprof-test-face-at '(1 2 3 4)) '(nil nil nil nil)))))

(ert-deftest tprof-takes-a-remote-looking-path-as-local ()
  (should-not (file-remote-p (tprof--local-path "/ssh:localhost:/x.c")))
  (tprof-test-report "/absent/x.c:f:1:50.00\n")
  (should (string-match-p "Cannot find" (cadr (should-error (tprof-visit))))))

;;; tprof-mode-test.el ends here
