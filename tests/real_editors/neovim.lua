-- Types a secret, marks the file private, and writes down what Neovim showed.

local function eventually(what, look)
  local found
  assert(vim.wait(90000, function() found = look() return found ~= nil end, 50), "never saw " .. what)
  return found
end

local function diagnostic(code)
  return eventually(code, function()
    return vim.iter(vim.diagnostic.get(0)):find(function(each) return each.code == code end)
  end)
end

local seen = {}
local label = eventually("a hint", function() return vim.lsp.inlay_hint.get({ bufnr = 0 })[1] end)
seen.hint = label.inlay_hint.label
seen.encoding = vim.lsp.get_clients()[1].offset_encoding

local column = #"name = '😀 "
vim.api.nvim_buf_set_text(0, 1, column, 1, column, { arg[1] })
local found = diagnostic("github-token")
seen.underlined = vim.api.nvim_buf_get_text(0, found.lnum, found.col, found.end_lnum, found.end_col, {})

vim.ui.select = function(items, _, choose)
  seen.actions = vim.tbl_map(function(item) return item.action.title end, items)
  choose(vim.iter(items):find(function(item) return item.action.title == "Mark this file private" end))
end
vim.api.nvim_win_set_cursor(0, { 2, column + 1 })
vim.lsp.buf.code_action()
seen.private = diagnostic("private-file").message

vim.fn.writefile({ vim.json.encode(seen) }, "seen.json")
