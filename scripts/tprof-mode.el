;;; tprof-mode.el --- Visit and highlight the hot lines of a tprof profile  -*- lexical-binding: t -*-

;; Package-Requires: ((emacs "27.1"))
;; Keywords: tools

;;; Commentary:

;; M-x tprof lists a trace's lines, hottest first, and highlights them in
;; every buffer that visits their files.  RET visits the line at point, and
;; `next-error' goes on to the next hottest.  `tprof-mode' does the same for
;; a file that holds the output of "tprof --view lines --format emacs".

;;; Code:

(require 'cl-lib)
(require 'subr-x)

(defgroup tprof nil
  "Hot lines from tprof."
  :group 'tools)

(defcustom tprof-program "tprof"
  "The tprof executable."
  :type 'string)

(defcustom tprof-path-map nil
  "Pairs of a directory that the program was built in and its place here."
  :type '(alist :key-type string :value-type directory))

(defcustom tprof-hot-percentage 5.0
  "Lines with at least this share get `tprof-hot', and the others `tprof-warm'."
  :type 'number)

(defface tprof-hot
  '((((background dark)) :background "#6b2020" :extend t)
    (t :background "#ffc4b8" :extend t))
  "Face for the hottest lines.")

(defface tprof-warm
  '((((background dark)) :background "#4a4018" :extend t)
    (t :background "#fff0c2" :extend t))
  "Face for the other sampled lines.")

(cl-defstruct (tprof-entry (:constructor tprof--entry (path function line percentage)))
  "One line of a report."
  path function line percentage)

(defconst tprof--entry-regexp
  "^\ufeff?\\([^:]+\\):\\(.*\\):\\([0-9]+\\):\\([0-9]+\\(?:\\.[0-9]*\\)?\\)[ \t\r]*$"
  "Matches a report's line: path, function, line and percentage.")

(defvar tprof--shares (make-hash-table :test #'equal)
  "For each true file name, an alist of lines and their percentages.")

(defun tprof--local-path (path)
  "Return the absolute name of PATH on this machine."
  (let ((pair (cl-find-if (lambda (from) (string-prefix-p (file-name-as-directory from) path))
                          tprof-path-map :key #'car)))
    ;; Quoting keeps a path such as /ssh:host:file from opening a connection.
    (file-name-quote
     (let ((file-name-handler-alist nil))
       (if pair
           (expand-file-name (substring path (length (file-name-as-directory (car pair))))
                             (cdr pair))
         (expand-file-name path))))))

(defun tprof--unescape (text)
  "Return TEXT with each \\xNN turned back into its byte."
  (decode-coding-string
   (replace-regexp-in-string
    "\\\\x[0-9a-f]\\{2\\}"
    (lambda (escape) (unibyte-string (string-to-number (substring escape 2) 16)))
    (encode-coding-string text 'utf-8) t t)
   'utf-8))

(defun tprof-parse-line (line)
  "Return the `tprof-entry' that LINE describes, or nil."
  (when (string-match tprof--entry-regexp line)
    (pcase-let ((`(,path ,function ,number ,percentage)
                 (mapcar (lambda (group) (match-string group line)) '(1 2 3 4))))
      (tprof--entry (tprof--unescape path) function
                    (string-to-number number) (string-to-number percentage)))))

(defun tprof--entry-at-point ()
  "Return the entry on the current line, or nil."
  (tprof-parse-line (buffer-substring-no-properties (line-beginning-position) (line-end-position))))

(defun tprof--file-of (entry)
  "Return the true name of the file of ENTRY, or nil when it is missing."
  (let ((path (tprof--local-path (tprof-entry-path entry))))
    (and (file-regular-p path) (file-name-unquote (file-truename path)))))

(defun tprof--go-to-line (line)
  "Move to the start of LINE, counted from the top of the file."
  (widen)
  (goto-char (point-min))
  (forward-line (1- line)))

(defun tprof--highlight-buffer ()
  "Mark the sampled lines of the current buffer's file."
  (save-excursion
    (save-restriction
      (widen)
      (remove-overlays nil nil 'tprof t)
      (pcase-dolist (`(,line . ,percentage)
                     (and buffer-file-name
                          (gethash (file-name-unquote (file-truename buffer-file-name))
                                   tprof--shares)))
        (tprof--go-to-line line)
        (let ((overlay (make-overlay (point) (line-beginning-position 2))))
          (overlay-put overlay 'tprof t)
          (overlay-put overlay 'face
                       (if (>= percentage tprof-hot-percentage) 'tprof-hot 'tprof-warm))
          (overlay-put overlay 'help-echo (format "%.2f%% of the samples" percentage)))))))

(defun tprof--highlight-buffers ()
  "Bring the marks in all buffers up to date."
  (dolist (buffer (buffer-list))
    (with-current-buffer buffer
      (when (and buffer-file-name (not (file-remote-p buffer-file-name)))
        (tprof--highlight-buffer)))))

(defun tprof-highlight ()
  "Highlight this report's lines in their files, now and when they are visited."
  (interactive)
  (clrhash tprof--shares)
  (save-excursion
    (goto-char (point-min))
    (while (not (eobp))
      (when-let* ((entry (tprof--entry-at-point))
                  (file (tprof--file-of entry)))
        (cl-incf (alist-get (tprof-entry-line entry) (gethash file tprof--shares) 0)
                 (tprof-entry-percentage entry)))
      (forward-line)))
  (add-hook 'find-file-hook #'tprof--highlight-buffer)
  (tprof--highlight-buffers))

(defun tprof-clear ()
  "Remove the highlights from all files."
  (interactive)
  (clrhash tprof--shares)
  (remove-hook 'find-file-hook #'tprof--highlight-buffer)
  (tprof--highlight-buffers))

(defun tprof-visit ()
  "Show the source line that the report names at point."
  (interactive)
  (let* ((entry (or (tprof--entry-at-point) (user-error "No hot line here")))
         (file (or (tprof--file-of entry)
                   (user-error "Cannot find %s; set `tprof-path-map'" (tprof-entry-path entry)))))
    (setq next-error-last-buffer (current-buffer))
    (pop-to-buffer (find-file-noselect (if (file-remote-p file) (file-name-quote file) file)))
    (tprof--go-to-line (tprof-entry-line entry))
    (back-to-indentation)))

(defvar-local tprof--started nil
  "Whether `next-error' has visited a line of this report.")

(defun tprof--next-error (count reset)
  "Visit the line COUNT entries on; from the top if RESET is non-nil."
  (when (or reset (not tprof--started))
    (goto-char (point-min))
    (setq count (max 0 (1- count))))
  (setq tprof--started t)
  (let ((start (point)))
    (unless (and (zerop (forward-line count)) (not (eobp)))
      (goto-char start)
      (user-error "No more hot lines")))
  (dolist (window (get-buffer-window-list))
    (set-window-point window (point)))
  (tprof-visit))

(defvar tprof-mode-map
  (let ((map (make-sparse-keymap)))
    (define-key map (kbd "RET") #'tprof-visit)
    (define-key map "n" #'next-error-no-select)
    (define-key map "p" #'previous-error-no-select)
    (define-key map "l" #'tprof-highlight)
    (define-key map "c" #'tprof-clear)
    map)
  "Keys of `tprof-mode'.")

;;;###autoload
(define-derived-mode tprof-mode special-mode "tprof"
  "Major mode for the output of \"tprof --view lines --format emacs\"."
  (setq-local font-lock-defaults
              '(((":\\([0-9]+\\):\\([0-9.]+\\)$"
                  (1 font-lock-constant-face) (2 font-lock-warning-face)))
                t))
  (setq next-error-function #'tprof--next-error
        next-error-last-buffer (current-buffer))
  (tprof-highlight))

;;;###autoload
(defun tprof (trace &rest options)
  "List and highlight the hot lines of TRACE, passing OPTIONS on to tprof."
  (interactive "fTrace or folder of traces: ")
  (let ((directory default-directory)
        (messages (make-temp-file "tprof")))
    (pop-to-buffer (get-buffer-create "*tprof*"))
    (setq default-directory directory)
    (unwind-protect
        (let* ((inhibit-read-only t)
               (status (progn
                         (erase-buffer)
                         (apply #'call-process tprof-program nil (list t messages) nil
                                (expand-file-name trace) "--view" "lines" "--format" "emacs"
                                options)))
               (said (with-temp-buffer
                       (insert-file-contents messages)
                       (buffer-string))))
          (unless (eq status 0)
            (user-error "%s" said))
          (unless (string= said "")
            (message "%s" said)))
      (delete-file messages))
    (goto-char (point-min))
    (tprof-mode)))

(provide 'tprof-mode)

;;; tprof-mode.el ends here
